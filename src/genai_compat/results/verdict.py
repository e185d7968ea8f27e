"""The status of a result. Every command takes it from `exit_status`, which reads nothing else."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from genai_compat.errors import ExitStatus
from genai_compat.results.format import AGREEING, BROKEN, FAILING, Outcome, Record, Result, Stage

# Of the tests that were recorded without `examined`, only these reach neither GenAI nor an export.
_REFERENCE_ONLY = re.compile(r"/test_latency_probe\.py::|::test_transformers_against_file\[")


def exit_status(result: Result) -> ExitStatus:
    if any(map(is_incompatibility, result.tests)):
        return ExitStatus.INCOMPATIBLE
    return ExitStatus.COULD_NOT_TEST if is_untested(result) else ExitStatus.OK


def is_untested(result: Result) -> bool:
    """Whether some of it could not be tested, whatever the rest shows."""
    return bool(gaps(result)) or any(map(could_not_test, result.tests))


def could_not_test(record: Record) -> bool:
    return record.machine_trouble or record.stage in (Stage.INSTALL, Stage.DOWNLOAD)


def is_incompatibility(record: Record) -> bool:
    return record.outcome in FAILING and not could_not_test(record)


def gaps(result: Result) -> list[str]:
    """Why the run proves less than it set out to, beyond the tests that failed."""
    if result.problems:
        return result.problems
    if not result.complete:
        return ["The run did not finish."]
    if not result.tests:
        return ["No test ran."]
    if result.collected not in (None, len(result.tests)):
        return [f"The result holds {len(result.tests)} of the run's {result.collected} tests."]
    return [] if result.compared_on and _is_on_a_release(result) else list(_unexamined(result))


def as_grid(results: Sequence[Result]) -> list[Result]:
    """One command's runs of the same exports, each released runtime marked if it only fails to run
    what another runtime ran. That is a finding about the release, and the exports were examined.
    """
    proven = (each for each in results if not each.compared_on and not gaps(each))
    witness = next((each for each in proven if _examines(each, each.tests)), None)
    return [
        replace(each, compared_on=witness.runtime or "own")
        if witness and _is_on_a_release(each) and each.complete and any(_unexamined(each))
        else each
        for each in results
    ]


def _is_on_a_release(result: Result) -> bool:
    """Neither the cell's own GenAI nor a candidate build is excused by another runtime."""
    return result.runtime is not None and not result.is_on_a_candidate


def _unexamined(result: Result) -> Iterator[str]:
    """Each suite that had to examine something and did not, or else the run as a whole."""
    asked = _suites_asked_for(result)
    others = set() if _is_hand_picked(result) else {test.suite for test in result.tests} - {""}
    parts = {
        f"The {suite} suite compared nothing": tests
        for suite in sorted(asked | others)
        for tests in [[test for test in result.tests if test.suite == suite]]
        if suite in asked or not _is_left_out_on_purpose(tests)
    }
    idle = {what: tests for what, tests in parts.items() if not _examines(result, tests)}
    if not (idle or _examines(result, result.tests)):
        idle = {"GenAI was not examined": result.tests}
    for what, tests in idle.items():
        # A test that failed says why by itself.
        if not any(test.outcome in BROKEN for test in tests):
            yield f"{what}{_cause(tests)}."


def _examines(result: Result, tests: Sequence[Record]) -> bool:
    """Whether the tests hold a comparison or, where the user chose them, a check of another kind.

    Such a check, as of a graph, does not make up for a file of tests that GenAI could not run.
    """
    if any(test.compared for test in tests):
        return True
    chosen = tests if _is_hand_picked(result) else [test for test in tests if not test.suite]
    checked = {_file_of(test) for test in chosen if _is_a_check(result, test)}
    stopped = {_file_of(test) for test in tests if test.stage in (Stage.LOAD, Stage.GENERATE)}
    return bool(checked) and stopped <= checked


def _is_a_check(result: Result, test: Record) -> bool:
    if (test.observed or test.outcome) not in {*AGREEING, Outcome.MISMATCH}:
        return False
    if test.examined is None:
        return not _REFERENCE_ONLY.search(test.id)
    if result.is_on_a_candidate:
        return test.examined and not test.export_only
    # A user's test may drive the cell's GenAI unseen. A runtime is reached only through fixtures.
    return test.examined or test.own


def _is_left_out_on_purpose(tests: Sequence[Record]) -> bool:
    """A cell may lack a suite, by markers or by known issues, and still stand on the others."""
    outcomes = {test.outcome for test in tests}
    return outcomes == {Outcome.UNSUPPORTED} or Outcome.KNOWN in outcomes


def _suites_asked_for(result: Result) -> set[str]:
    folders = {path.removeprefix("tests/") for path in result.selection.filters}
    return {*result.selection.suites, *folders & {test.suite for test in result.tests}}


def _is_hand_picked(result: Result) -> bool:
    """With a filter finer than a suite the user chose the tests. They need not be comparisons."""
    return not set(result.selection.filters) <= {f"tests/{test.suite}" for test in result.tests}


def _file_of(test: Record) -> str:
    return test.id.partition("::")[0]


def _cause(tests: Sequence[Record]) -> str:
    if issues := sorted({test.known_issue for test in tests if test.known_issue}):
        return f", because of known issues: {', '.join(issues)}"
    reasons = [test.message for test in tests if test.outcome is Outcome.UNSUPPORTED]
    return f": {len(reasons)} of {len(tests)} tests are unsupported" if reasons else ""
