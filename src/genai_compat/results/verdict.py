"""What a result means for the exit status."""

from genai_compat.errors import ExitStatus
from genai_compat.results.format import FAILING, SUITES, Outcome, Record, Result, Stage


def could_not_test(record: Record) -> bool:
    return record.machine_trouble or record.stage in (Stage.INSTALL, Stage.DOWNLOAD)


def is_incompatibility(record: Record) -> bool:
    return record.outcome in FAILING and not could_not_test(record)


def idle_suites(result: Result) -> list[str]:
    """Suites that were to run and compared nothing, though the cell is meant to support them.

    A failure that `known_issues.toml` declares is as deliberate as an `unsupported` marker.
    With a filter finer than a suite the user chose the tests, and they need not be comparisons.
    """
    if not set(result.selection.filters) <= {f"tests/{suite}" for suite in SUITES}:
        return []
    idle = []
    for suite in sorted({*result.selection.suites, *(test.suite for test in result.tests)} - {""}):
        tests = [test for test in result.tests if test.suite == suite]
        ruled_out = bool(tests) and all(test.outcome is Outcome.UNSUPPORTED for test in tests)
        excused = any(test.outcome is Outcome.KNOWN for test in tests)
        if not (ruled_out or excused or any(test.compared for test in tests)):
            idle.append(suite)
    return idle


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
