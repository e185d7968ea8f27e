"""Each finding as a test, with the commands that run it again and reproduce it."""

import logging
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from genai_compat.explore.expedition import Expedition
from genai_compat.explore.search import Finding
from genai_compat.files import write_atomically
from genai_compat.matrix.selection import arguments_for
from genai_compat.redaction import redact
from genai_compat.space.case import Case

log = logging.getLogger(__name__)

_TESTS = "test_findings.py"
_IMPORTS = """\
import pytest

from genai_compat.space.case import Case
from genai_compat.space.subject import MODELS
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


def write_reports(
    expedition: Expedition, settings: Sequence[str], out: Path, seed: int
) -> list[Report]:
    """New findings come first. `settings` are the options that `run` needs besides the cell."""
    search, cell, runtime = expedition.search, expedition.cell, expedition.runtime
    named = {f"test_new_{number}": each for number, each in enumerate(search.new, 1)}
    named |= {f"test_{name.replace('-', '_')}": search.known[name] for name in sorted(search.known)}
    if not named:
        return []
    folder = out.absolute() / f"{cell.name}{f'@{runtime.name}' if runtime else ''}-seed-{seed}"
    run = ["run", *arguments_for(cell, [runtime]), *settings, "--no-known-issues"]
    run += [f"--out={folder}", "--"]
    reports = {
        name: _report(name, finding, expedition, [*run, f"{folder / _TESTS}::{name}"])
        for name, finding in named.items()
    }
    tests = (report.test for report in reports.values())
    write_atomically(folder / _TESTS, "\n\n".join([_IMPORTS, *tests]))
    new = {name: each for name, each in named.items() if not each.known_issue}
    # Whoever will not wait for the scripts still gets the findings.
    with suppress(KeyboardInterrupt):
        for name, script in _scripts(new, run, folder):
            reports[name].repro = str(script)
    return list(reports.values())


def _report(name: str, finding: Finding, expedition: Expedition, run: list[str]) -> Report:
    verdict = finding.verdict
    return Report(
        case=msgspec.to_builtins(verdict.case),
        outcome=verdict.outcome,
        known_issue=finding.known_issue,
        message=redact(verdict.message),
        count=finding.count,
        cell=expedition.cell.name,
        runtime=expedition.runtime.name if expedition.runtime else None,
        test=_TEST.format(model=verdict.case.model, name=name, case=_source(verdict.case)),
        rerun=redact(shlex.join(["genai-compat", *run])),
    )


def _source(case: Case) -> str:
    given = msgspec.to_builtins(case)
    lines = (f"{name}={getattr(case, name)!r}," for name in given)
    return "Case(" + "".join(f"\n            {line}" for line in lines) + "\n        )"


def _scripts(new: dict[str, Finding], run: list[str], folder: Path) -> Iterator[tuple[str, Path]]:
    """`repro` works from a result, so the tests run first."""
    if new:
        log.info("Running the new findings as tests, and writing their scripts")
        _command([*run, "-q", *(f"{_TESTS}::{name}" for name in new)], folder)
    for name, finding in new.items():
        script = folder / f"repro_{name.removeprefix('test_')}.py"
        test = f"{_TESTS}::{name}[{finding.case.model}]"
        done = _command(["repro", str(folder), test, f"--out={script}"], folder)
        if done.returncode == 0:
            yield name, script
        else:
            log.warning("No script for %s: %s", name, done.stderr.rpartition("error: ")[2].strip())


def _command(words: list[str], folder: Path) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-m", "genai_compat", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
