"""What pytest prints of a test stays text, and holds no credentials."""

import warnings
from collections.abc import Generator

import pytest

from genai_compat.redaction import loggable, redact


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    """An id from `ids=` or `pytest.param` reaches no hook, so it is masked as it is printed."""
    if config.pluginmanager.has_plugin("terminalreporter"):
        writer = config.get_terminal_writer()
        write = writer.write
        vars(writer)["write"] = lambda text, **style: write(redact(text), **style)


def pytest_make_parametrize_id(val: object) -> str | None:
    """Masked here, an id can still be given to pytest, which also keeps it unique."""
    return redact(val) if isinstance(val, str) and redact(val) != val else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_logreport(report: pytest.TestReport) -> Generator[None]:
    _clean(report)
    yield


@pytest.hookimpl(wrapper=True)
def pytest_collectreport(report: pytest.CollectReport) -> Generator[None]:
    _clean(report)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_warning_recorded(warning_message: warnings.WarningMessage) -> None:
    warning_message.message = loggable(str(warning_message.message))


def _clean(report: pytest.TestReport | pytest.CollectReport) -> None:
    report.sections = [(title, loggable(text)) for title, text in report.sections]
    if report.failed:
        report.longrepr = loggable(report.longreprtext)
