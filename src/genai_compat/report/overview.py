"""The report of a set of runs."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from genai_compat.errors import ExitStatus, worst
from genai_compat.report import grids
from genai_compat.report.causes import Cause, causes, function_of, key_of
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
    """What needs attention comes first, so that it is on the page's first screen."""
    architectures, tokenizers = grids.models_by_cell(runs)
    known = causes_where(lambda test: test.outcome is Outcome.KNOWN, runs)
    tables = [
        _cause_table("Failures", State.FAILING, causes_where(is_incompatibility, runs), runs),
        _could_not_test(runs),
        grids.cells_by_suite(runs),
        architectures,
        grids.exporters_by_runtime(runs),
        grids.supported_ranges(architectures),
        _cause_table("Known issues", State.KNOWN, known, runs),
        tokenizers,
        reference_drift(runs),
        _unsupported_everywhere(runs),
    ]
    return Document("OpenVINO GenAI against Hugging Face", _headline(runs), tables)


def causes_where(wanted: Callable[[Record], bool], runs: Sequence[Run]) -> list[Cause]:
    return causes((run, test) for run in runs for test in run.result.tests if wanted(test))


def gaps(runs: Sequence[Run]) -> list[tuple[str, str]]:
    """Each reason why something was not tested, and where."""
    places = Places(runs)
    return [(gap.why, places(gap.runs)) for gap in _gaps(runs)]


class _Gap(NamedTuple):
    why: str
    runs: Sequence[Run]
    tests: Sequence[Record] = ()


def _gaps(runs: Sequence[Run]) -> Iterator[_Gap]:
    whole_runs = grouped(((why, run) for run in runs for why in _gaps_of(run)), lambda gap: gap[0])
    for why, group in whole_runs.items():
        yield _Gap(why, [run for _, run in group])
    for cause in causes_where(could_not_test, runs):
        yield _Gap(cause.description, cause.runs, [test for _, test in cause.occurrences])


def _could_not_test(runs: Sequence[Run]) -> Table:
    unabridged = [
        _joined([*(run.name for run in gap.runs), *(test.model for test in gap.tests)])
        for gap in _gaps(runs)
    ]
    return Table("Could not test", "", ["Why", "Cells"], gaps(runs), Layout.COLUMNS, unabridged)


def _joined(names: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(names))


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
        square = Square(state, run, ("cause", key_of(test)), f"{len(cause.occurrences):,}")
        where = [cause.models, cause.functions, places(cause.runs)]
        return [square, cause.summary, cause.advice, *where]

    header = ["Count", "Cause", "What to do", "Models", "Tests", "Cells"]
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
        unabridged=[_joined(test.id for test in group) for group in groups.values()],
    )
