"""Each finding as a test, with the commands that run it again and reproduce it."""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from genai_compat import shell
from genai_compat.explore.search import Finding, Search
from genai_compat.files import write_atomically
from genai_compat.matrix.cells import Cell, Runtime
from genai_compat.matrix.selection import arguments_for
from genai_compat.pipelines.searching import BaseCase
from genai_compat.redaction import redact

log = logging.getLogger(__name__)

_TESTS, _REPORTS = "test_findings.py", "findings.jsonl"
# Each takes about a gigabyte.
_SCRIPTS_AT_ONCE = 4
_IMPORTS = """\
import pytest

{imports}
from genai_compat.space.oracles import MODELS
"""
_TEST = """\
@pytest.mark.models(MODELS[{model!r}])
def {name}(check_case):
    check_case(
        {case}
    )
"""


class Report(Struct, kw_only=True):
    """A finding, as `--json` gives it."""

    case: dict[str, Any]
    outcome: str
    known_issue: str | None
    message: str
    count: int
    """How many of the cases that were tried had this cause."""
    cell: str
    runtime: str | None
    test: str
    """Its lines in the file of tests."""
    rerun: str
    repro: str | None = None
    """The path of its standalone script."""


@dataclass(frozen=True)
class Reporter:
    """Writes the findings of one cell and runtime."""

    cell: Cell
    runtime: Runtime | None
    settings: Sequence[str]
    """The options that `run` needs besides the cell."""
    out: Path
    seed: int

    @property
    def folder(self) -> Path:
        place = self.cell.name + (f"@{self.runtime.name}" if self.runtime else "")
        return self.out.absolute() / f"{place}-seed-{self.seed}"

    def write_tests(self, search: Search) -> dict[str, Report]:
        """It is quick, so that each finding is on disk while the search goes on."""
        named = _named(search)
        reports = {name: self._report(name, finding) for name, finding in named.items()}
        kinds = {type(finding.case) for finding in named.values()}
        imports = sorted(f"from {kind.__module__} import {kind.__name__}" for kind in kinds)
        head = _IMPORTS.format(imports="\n".join(imports))
        tests = (report.test for report in reports.values())
        write_atomically(self.folder / _TESTS, "\n\n".join([head, *tests]))
        self._store(reports)
        return reports

    def write_all(self, search: Search, *, with_scripts: bool) -> list[Report]:
        """New findings come first."""
        if not (named := _named(search)):
            return []
        reports = self.write_tests(search)
        new = {name: each for name, each in named.items() if with_scripts and not each.known_issue}
        # Whoever will not wait for the scripts still gets the findings.
        with suppress(KeyboardInterrupt):
            for name, script in _scripts(new, self._run, self.folder):
                reports[name].repro = str(script)
                self._store(reports)
        return list(reports.values())

    @property
    def _run(self) -> list[str]:
        options = [*arguments_for(self.cell, [self.runtime]), *self.settings, "--no-known-issues"]
        return ["run", *options, f"--out={self.folder}", "--"]

    def _store(self, reports: dict[str, Report]) -> None:
        lines = (f"{json.dumps(msgspec.to_builtins(each))}\n" for each in reports.values())
        write_atomically(self.folder / _REPORTS, "".join(lines))

    def _report(self, name: str, finding: Finding) -> Report:
        verdict, test = finding.verdict, f"{self.folder / _TESTS}::{name}"
        return Report(
            case=msgspec.to_builtins(verdict.case),
            outcome=verdict.outcome,
            known_issue=finding.known_issue,
            message=redact(verdict.message),
            count=finding.count,
            cell=self.cell.name,
            runtime=self.runtime.name if self.runtime else None,
            test=_TEST.format(model=verdict.case.model, name=name, case=_source(verdict.case)),
            rerun=redact(shell.join(["genai-compat", *self._run, test])),
        )


def _named(search: Search) -> dict[str, Finding]:
    new = {f"test_new_{number}": each for number, each in enumerate(search.new, 1)}
    return new | {f"test_{n.replace('-', '_')}": search.known[n] for n in sorted(search.known)}


def _source(case: BaseCase) -> str:
    lines = (f"\n            {name}={getattr(case, name)!r}," for name in msgspec.to_builtins(case))
    return f"{type(case).__name__}({''.join(lines)}\n        )"


def _scripts(new: dict[str, Finding], run: list[str], folder: Path) -> Iterator[tuple[str, Path]]:
    """`repro` works from a result, so the tests run first."""
    if new:
        log.info("Running the new findings as tests, and writing their scripts")
        _command([*run, "-q", *(f"{_TESTS}::{name}" for name in new)], folder)
    scripts = {name: folder / f"repro_{name.removeprefix('test_')}.py" for name in new}

    def write(name: str) -> "subprocess.CompletedProcess[str]":
        test = f"{_TESTS}::{name}[{new[name].case.model}]"
        return _command(["repro", str(folder), test, f"--out={scripts[name]}"], folder)

    # `repro` runs each script, which exports its model anew and keeps one core busy.
    with ThreadPoolExecutor(min(_SCRIPTS_AT_ONCE, os.cpu_count() or 1)) as pool:
        for name, done in zip(new, pool.map(write, new), strict=True):
            if done.returncode == 0:
                yield name, scripts[name]
            else:
                reason = done.stderr.rpartition("error: ")[2].strip()
                log.warning("No script for %s: %s", name, reason)


def _command(words: list[str], folder: Path) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-m", "genai_compat", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
