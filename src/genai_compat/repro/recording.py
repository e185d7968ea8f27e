"""A pytest plugin that records a test's calls, and writes them as a script if it fails."""

import tempfile
from pathlib import Path
from typing import Any

import msgspec
import pytest

from genai_compat.files import write_atomically
from genai_compat.plugin.context import CONTEXT
from genai_compat.plugin.outcomes import RECORD_ATTRIBUTE
from genai_compat.repro.script import Call, script
from genai_compat.results.format import BROKEN, Record, Stage
from genai_compat.stages.child import Child


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--repro-script", type=Path, required=True)


def pytest_configure(config: pytest.Config) -> None:
    calls: list[Call] = []
    unrecorded = Child.call

    def call(child: Child, stage: Stage, timeout: float, function: str, /, **arguments: Any) -> Any:
        # Spelling tokens and asking optimum only explain a failure that has already happened.
        if function != "genai_text.spell" and "export" not in arguments.get("source", ()):
            calls.append(Call(function, arguments))
        return unrecorded(child, stage, timeout, function, **arguments)

    # With nothing stored, every step is really called.
    empty_cache = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    patches = pytest.MonkeyPatch()
    patches.setenv("GENAI_COMPAT_CACHE", empty_cache.name)
    patches.setattr(Child, "call", call)
    config.add_cleanup(empty_cache.cleanup)
    config.pluginmanager.register(_Writer(config, calls))


class _Writer:
    def __init__(self, config: pytest.Config, calls: list[Call]) -> None:
        self._config, self._calls = config, calls

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if encoded := getattr(report, RECORD_ATTRIBUTE, None):
            record = msgspec.json.decode(encoded, type=Record)
            if record.outcome in BROKEN:
                installation = self._config.stash[CONTEXT].installation
                text = script(
                    record, self._calls, installation.packages, installation.runtime_packages
                )
                write_atomically(self._config.option.repro_script, text)
