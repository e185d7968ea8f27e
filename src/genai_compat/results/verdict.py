"""What a result means for the exit status."""

from collections.abc import Sequence

from genai_compat.errors import ExitStatus
from genai_compat.results.format import FAILING, SUITES, Outcome, Record, Result, Stage


def could_not_test(record: Record) -> bool:
    return record.machine_trouble or record.stage in (Stage.INSTALL, Stage.DOWNLOAD)


def is_incompatibility(record: Record) -> bool:
    return record.outcome in FAILING and not could_not_test(record)


def idle_suites(result: Result) -> list[str]:
    """Suites that were to run and compared nothing, though the cell is meant to support them.

    A failure that `known_issues.toml` declares is as deliberate as an `unsupported` marker.
    """
    if _is_hand_picked(result):
        return []
    idle = []
    for suite in sorted({*result.selection.suites, *(test.suite for test in result.tests)} - {""}):
        tests = [test for test in result.tests if test.suite == suite]
        ruled_out = bool(tests) and all(test.outcome is Outcome.UNSUPPORTED for test in tests)
        excused = any(test.outcome is Outcome.KNOWN for test in tests)
        if not (ruled_out or excused or any(test.compared for test in tests)):
            idle.append(suite)
    return idle


def blocking_issues(results: Sequence[Result]) -> list[str]:
    """The known issues that kept these runs of one cell, or a suite asked for, from comparing.

    One broken runtime among several is a finding of the grid. With no other, nothing was tested.
    """
    if not results or _is_hand_picked(results[0]):
        return []
    selection, tests = results[0].selection, [test for each in results for test in each.tests]
    asked = {*selection.suites, *(path.removeprefix("tests/") for path in selection.filters)}
    parts = [[test for test in tests if test.suite == suite] for suite in asked] or [tests]
    idle = (test for part in parts if not any(each.compared for each in part) for test in part)
    stopped = (test for test in idle if test.observed is not Outcome.MISMATCH)
    return sorted({test.known_issue for test in stopped if test.known_issue})


def gaps(result: Result) -> list[str]:
    """Why the run proves less than it set out to, whatever its tests say."""
    return [
        *result.problems,
        *([] if result.complete else ["The run is unfinished."]),
        *([] if result.tests else ["No test ran."]),
        *(f"The {suite} suite compared nothing." for suite in idle_suites(result)),
    ]


def exit_status(result: Result) -> ExitStatus:
    if any(map(is_incompatibility, result.tests)):
        return ExitStatus.INCOMPATIBLE
    untested = gaps(result) or any(map(could_not_test, result.tests))
    return ExitStatus.COULD_NOT_TEST if untested else ExitStatus.OK


def _is_hand_picked(result: Result) -> bool:
    """With a filter finer than a suite the user chose the tests. They need not be comparisons."""
    return not set(result.selection.filters) <= {f"tests/{suite}" for suite in SUITES}
