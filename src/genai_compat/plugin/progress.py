"""What is shown while the tests run: pytest's own output, or one line of progress in its place."""

import os
import time
from collections.abc import Generator

import msgspec
import pytest

from genai_compat.plugin.outcomes import RECORD_ATTRIBUTE
from genai_compat.redaction import loggable
from genai_compat.results.format import Outcome, Record

_SECONDS_BETWEEN_REDRAWS = 0.1
_SECONDS_BETWEEN_LINES = 10
_LINES_IN_A_LOG = 5
_MOST_TRACEBACKS = 5


def is_brief(config: pytest.Config) -> bool:
    """Whether `run` tells what was found. Whoever asks pytest for detail gets pytest's output."""
    option = config.option
    asks = option.verbose > 0 or option.usepdb or option.showlocals
    is_plain = option.tbstyle in ("auto", "no") and option.reportchars == "fE"
    return option.brief and is_plain and not asks


class Notices:
    """Long steps, among pytest's dots."""

    def __init__(self) -> None:
        # A copy of the real standard error, which stays visible while a test's is captured.
        self._terminal = os.dup(2)

    def announce(self, text: str) -> None:
        os.write(self._terminal, f"({text})".encode())


class Progress:
    """One line that a terminal redraws. A log gets a line for each fifth of the tests."""

    def __init__(self, config: pytest.Config) -> None:
        self._terminal = os.fdopen(os.dup(2), "w", encoding="utf-8", errors="replace")
        config.add_cleanup(self._terminal.close)
        # Under -s the tests print too, and would be overwritten.
        self._redraws = self._terminal.isatty() and config.option.capture != "no"
        self._started = self._shown = time.monotonic()
        self._total = self._done = self._width = self._lines = 0
        self._failed: set[str] = set()
        self._doing = "collecting"

    def announce(self, text: str) -> None:
        self._doing = text
        self._redraw()

    def pytest_collection(self) -> None:
        self._redraw()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._begin(len(session.items))

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._begin(len(ids))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._doing = nodeid.partition("::")[2]
        if time.monotonic() - self._shown > _SECONDS_BETWEEN_REDRAWS:
            self._redraw()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._failed.add(report.nodeid)

    def pytest_runtest_logfinish(self) -> None:
        self._done += 1
        part = self._done * _LINES_IN_A_LOG // max(self._total, 1)
        is_due = part > self._lines and time.monotonic() - self._shown > _SECONDS_BETWEEN_LINES
        if is_due and not self._redraws:
            self._lines = part
            self._write(f"{self._state()}\n")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self._redraws:
            self._redraws = False
            self._write(f"\r{'':{self._width}}\r")

    def _begin(self, total: int) -> None:
        if total and not (self._total or self._redraws):
            self._write(f"Selected tests: {total:,}\n")
        self._total = total

    def _state(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        failed = f", {len(self._failed):,} failed" if self._failed else ""
        return f"{self._done:,} of {self._total:,} tests{failed}, {minutes}:{seconds:02}"

    def _redraw(self) -> None:
        if self._redraws:
            # A line that wraps cannot be redrawn.
            room = (os.get_terminal_size(self._terminal.fileno()).columns or 80) - 1
            state = f"{self._state()}  " if self._total else ""
            line = (state + " ".join(loggable(self._doing).split()))[:room]
            self._write(f"\r{line:{min(self._width, room)}}")
            self._width = len(line)

    def _write(self, text: str) -> None:
        self._shown = time.monotonic()
        print(text, end="", file=self._terminal, flush=True)


class Hush:
    """Leaves of pytest's own output its errors, its warnings and the reports that `run` lacks."""

    def __init__(self, config: pytest.Config) -> None:
        self._by_id = all("::" in argument for argument in config.args)
        self._reported: dict[str, str] = {}
        config.option.verbose = -2
        if reporter := config.pluginmanager.get_plugin("terminalreporter"):
            reporter.reportchars = ""
        if workers_status := config.pluginmanager.get_plugin("terminaldistreporter"):
            config.pluginmanager.unregister(workers_status)
        # xdist also writes past that plugin, unless it believes that there is no terminal.
        if distributor := config.pluginmanager.get_plugin("dsession"):
            distributor.terminal = None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> Generator[None, tuple[str, str, str], tuple[str, str, str]]:
        category, _, _ = yield
        return category if report.failed and self._is_reported(report) else "", "", ""

    def _is_reported(self, report: pytest.TestReport) -> bool:
        """A test that was asked for by its id, or a function's first failure with a traceback."""
        if self._by_id:
            return True
        if _has_traceback(report) and len(self._reported) < _MOST_TRACEBACKS:
            self._reported.setdefault(report.nodeid.partition("[")[0], report.nodeid)
        return report.nodeid in self._reported.values()


def _has_traceback(report: pytest.TestReport) -> bool:
    """A failure of a stage or of a comparison is all in its message."""
    if not (encoded := getattr(report, RECORD_ATTRIBUTE, None)):
        return True
    record = msgspec.json.decode(encoded, type=Record)
    return not (record.stage or record.fault or record.outcome is Outcome.FIXED)
