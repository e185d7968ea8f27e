"""The report of a set of runs."""

from collections import Counter
from collections.abc import Callable, Sequence

from genai_compat.errors import ExitStatus, worst
from genai_compat.report import grids
from genai_compat.report.causes import Cause, causes, function_of
from genai_compat.report.document import (
    Document,
    Entry,
    Layout,
    Places,
    Table,
    clipped,
    counted,
    grouped,
    listed,
)
from genai_compat.report.drift import reference_drift
from genai_compat.report.squares import Square, State
from genai_compat.results import verdict
from genai_compat.results.format import Outcome, Record
from genai_compat.results.messages import gist
from genai_compat.results.runs import Run
from genai_compat.results.verdict import (
    could_not_test,
    exit_status,
    is_incompatibility,
)

_VERDICTS = {
    ExitStatus.OK: "As expected",
    ExitStatus.INCOMPATIBLE: "Incompatible",
    ExitStatus.COULD_NOT_TEST: "Could not test everything",
}


def overall_status(runs: Sequence[Run]) -> ExitStatus:
    return worst(exit_status(run.result) for run in runs)


def overview(runs: Sequence[Run]) -> Document:
    architectures = grids.architectures_by_cell(runs)
    known = causes_where(lambda test: test.outcome is Outcome.KNOWN, runs)
    tables = [
        grids.cells_by_suite(runs),
        _cause_table("Failures", State.FAILING, causes_where(is_incompatibility, runs), runs),
        Table("Could not test", "", ["Why", "Cells"], gaps(runs), Layout.COLUMNS),
        architectures,
        grids.exporters_by_runtime(runs),
        grids.supported_ranges(architectures),
        _cause_table("Known issues", State.KNOWN, known, runs),
        reference_drift(runs),
        _unsupported_everywhere(runs),
    ]
    return Document("OpenVINO GenAI against Hugging Face", _headline(runs), tables)


def causes_where(wanted: Callable[[Record], bool], runs: Sequence[Run]) -> list[Cause]:
    return causes((run, test) for run in runs for test in run.result.tests if wanted(test))


def gaps(runs: Sequence[Run]) -> list[tuple[str, str]]:
    """Each reason why something was not tested, and where."""
    places = Places(runs)
    whole_runs = grouped(((why, run) for run in runs for why in _gaps_of(run)), lambda gap: gap[0])
    return [
        *((why, places(run for _, run in group)) for why, group in whole_runs.items()),
        *((c.description, places(c.runs)) for c in causes_where(could_not_test, runs)),
    ]


def _gaps_of(run: Run) -> list[str]:
    if run.missing:
        return ["Missing: expected, but there is no full result"]
    return [clipped(gist(gap)).removesuffix(".") for gap in verdict.gaps(run.result)]


def _headline(runs: Sequence[Run]) -> str:
    full = sum(run.result.is_full for run in runs)
    missing = sum(run.missing for run in runs)
    partial = len(runs) - full - missing
    extent = [counted(full, "full run")]
    extent += [f"{n} {word}" for n, word in [(partial, "partial"), (missing, "missing")] if n]
    outcomes = Counter(test.outcome for run in runs for test in run.result.tests)
    tests = ", ".join(f"{outcomes[each]:,} {each}" for each in Outcome if outcomes[each])
    return f"{_VERDICTS[overall_status(runs)]}: {', '.join(extent)}. Tests: {tests or 'none'}."


def _cause_table(title: str, state: State, found: Sequence[Cause], runs: Sequence[Run]) -> Table:
    places = Places(runs)

    def row(cause: Cause) -> list[Entry]:
        run, test = cause.example
        square = Square(state, run, ("id", test.id), f"{len(cause.occurrences):,}")
        return [square, cause.description, cause.models, cause.functions, places(cause.runs)]

    header = ["Count", "Cause", "Models", "Tests", "Cells"]
    return Table(title, "One line for each cause.", header, [row(cause) for cause in found])


def _unsupported_everywhere(runs: Sequence[Run]) -> Table:
    tests = [test for run in runs for test in run.result.tests]
    tried = {test.id for test in tests if test.outcome is not Outcome.UNSUPPORTED}
    never = {test.id: test for test in tests if test.id not in tried}
    groups = grouped(never.values(), lambda test: (function_of(test.id), gist(test.message)))
    return Table(
        "Unsupported everywhere",
        "No run in this report tries these tests.",
        ["Count", "Reason", "Tests"],
        [
            [str(len(group)), clipped(why), listed(test.id for test in group)]
            for (_, why), group in groups.items()
        ],
    )
