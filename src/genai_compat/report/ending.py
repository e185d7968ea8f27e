"""How `run` ends: the known issues, then the failures, the verdict and the next command.

What matters most comes last, where it stays on the screen.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from genai_compat import shell
from genai_compat.errors import ExitStatus
from genai_compat.redaction import loggable
from genai_compat.report.causes import Cause, function_of, kind_of
from genai_compat.report.document import Places, clipped, counted, grouped, listed, printable
from genai_compat.report.overview import causes_where
from genai_compat.results import verdict
from genai_compat.results.format import BROKEN, Outcome, Result
from genai_compat.results.runs import Run, in_order

_VERDICTS = {
    ExitStatus.OK: "as expected",
    ExitStatus.INCOMPATIBLE: "INCOMPATIBLE",
    ExitStatus.BAD_USAGE: "BAD USAGE",
    ExitStatus.COULD_NOT_TEST: "COULD NOT TEST",
}
_MESSAGE_LINES = 10
_LONGEST_LINE = 300
_MOST_GAPS = 5
_INDENT = "    "


def ending(runs: Sequence[Run], verdicts: Sequence[str]) -> str:
    """`verdicts` has a `verdict_of` each cell, also of one that left no result."""
    failures = causes_where(verdict.is_incompatibility, runs)
    places = Places(in_order(runs)) if len(runs) > 1 else None
    sections = [
        _known(causes_where(lambda test: test.outcome is Outcome.KNOWN, runs)),
        _failures("Not tested", causes_where(verdict.could_not_test, runs), places),
        _failures("Failures", failures, places),
        verdicts,
        _next(runs, failures),
    ]
    return loggable("\n\n".join(filter(None, ("\n".join(lines) for lines in sections))))


def verdict_of(name: str, status: ExitStatus, result: Result | None) -> str:
    tests = result.tests if result else []
    is_broken = status is ExitStatus.OK and result and result.compared_on
    word = "NOTHING COMPARED, as is known" if is_broken else _VERDICTS[status]
    counts = Counter(test.outcome for test in tests)
    tally = ", ".join(f"{counts[each]:,} {each}" for each in Outcome if counts[each])
    comparisons = counted(sum(test.compared for test in tests), "comparison")
    gaps = verdict.gaps(result) if result else []
    lines = [clipped(" ".join(gap.split()), _LONGEST_LINE) for gap in gaps[:_MOST_GAPS]]
    lines += [f"and {len(gaps) - _MOST_GAPS} more"] * (len(gaps) > _MOST_GAPS)
    return f"\n{_INDENT}".join([f"{name}: {word} ({tally or 'no tests'}; {comparisons})", *lines])


def _known(causes: Sequence[Cause]) -> Iterator[str]:
    """A cell has hundreds, so those that share a remedy stand together, above it."""
    if not causes:
        return
    tests = counted(sum(len(cause.occurrences) for cause in causes), "test")
    yield f"Known issues, which do not fail the run: {len(causes):,}, in {tests}"
    for remedy, group in grouped(causes, lambda cause: cause.example[1].remedy).items():
        lines = [f"  ~ {_name_and_models(cause)}" for cause in group]
        advice = clipped(remedy, _LONGEST_LINE) or "none is known."
        if len(group) == 1:
            lines[0] += f". Remedy: {advice}"
        else:
            lines.append(f"{_INDENT}  Remedy for these {len(group)}: {advice}")
        yield from map(printable, lines)


def _name_and_models(cause: Cause) -> str:
    models = listed(_models(cause), limit=3)
    return f"{cause.example[1].known_issue}{f' ({models})' if models else ''}"


def _models(cause: Cause) -> list[str]:
    return sorted(test.model for _, test in cause.occurrences)


def _failures(title: str, causes: Sequence[Cause], places: Places | None) -> Iterator[str]:
    if causes:
        tests = counted(sum(len(cause.occurrences) for cause in causes), "test")
        yield f"{title}: {counted(len(causes), 'cause')}, in {tests}"
    for cause in causes:
        run, test = cause.example
        functions = listed(function_of(each.id) for _, each in cause.occurrences)
        count = counted(len(cause.occurrences), "test")
        yield printable(f"  ✗ {kind_of(test)}, {count}: {functions}")
        message = [line for line in test.message.splitlines() if line.strip()]
        # An error's message is at its start; the remark on a known issue is at the end.
        if len(message) > _MESSAGE_LINES:
            message[_MESSAGE_LINES - 2 : -1] = ["…"]
        yield from (_INDENT + clipped(line, _LONGEST_LINE * 2) for line in message)
        facts = {
            "models": listed(_models(cause), limit=12),
            "cells": places(cause.runs) if places else "",
            "rerun": _rerun(run, test.id),
        }
        yield from (
            printable(f"{_INDENT}  {name + ':':<11}{fact}") for name, fact in facts.items() if fact
        )


def _rerun(run: Run, test_id: str) -> str:
    """A failed installation has a record, but no test."""
    return run.result.rerun + (f" -- {shell.quote(test_id)}" if "::" in test_id else "")


def _next(runs: Sequence[Run], failures: Sequence[Cause]) -> Iterator[str]:
    paths = [_short(run.path) for run in runs if run.path]
    if not paths:
        return
    yield f"Result: {paths[0]}" if len(paths) == 1 else f"Results: {paths[0].parent}"
    broken = (cause.example for cause in failures if cause.example[1].outcome in BROKEN)
    run, test = next(broken, (None, None))
    if run and run.path and test:
        yield "Next, to write a script that shows the first failure without genai-compat:"
        words = ["repro", str(_short(run.path)), test.id]
    elif any(run.result.tests for run in runs):
        yield "Next, to see each test and the reason for each known issue:"
        words = ["report", str(paths[0].parent), "--format", "html", "--out", "report.html"]
    else:
        return
    yield printable(f"  {shell.join(['genai-compat', *words])}")


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
