"""What a result means for the exit status."""

from genai_compat.errors import ExitStatus
from genai_compat.results.format import FAILING, Outcome, Record, Result, Stage


def could_not_test(record: Record) -> bool:
    return record.machine_trouble or record.stage in (Stage.INSTALL, Stage.DOWNLOAD)


def is_incompatibility(record: Record) -> bool:
    return record.outcome in FAILING and not could_not_test(record)


def idle_suites(result: Result) -> list[str]:
    """Suites that were to run and compared nothing, though the cell is meant to support them.

    A failure that `known_issues.toml` declares is as deliberate as an `unsupported` marker.
    With a filter the user chose the tests, and they need not be comparisons.
    """
    if result.selection.filters:
        return []
    declared = (Outcome.UNSUPPORTED, Outcome.KNOWN)
    idle = []
    for suite in sorted({*result.selection.suites, *(test.suite for test in result.tests)} - {""}):
        tests = [test for test in result.tests if test.suite == suite]
        ruled_out = bool(tests) and all(test.outcome in declared for test in tests)
        excused = any(test.outcome is Outcome.KNOWN for test in tests)
        if not (ruled_out or excused or any(test.compared for test in tests)):
            idle.append(suite)
    return idle


def exit_status(result: Result) -> ExitStatus:
    if any(map(is_incompatibility, result.tests)):
        return ExitStatus.INCOMPATIBLE
    untested = (
        not result.complete
        or not result.tests
        or result.problems
        or idle_suites(result)
        or any(map(could_not_test, result.tests))
    )
    return ExitStatus.COULD_NOT_TEST if untested else ExitStatus.OK
