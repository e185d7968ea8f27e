"""The three grids, and the supported ranges that follow from them."""

from collections.abc import Sequence

from genai_compat.report.document import Entry, Table, clipped, grouped, spans
from genai_compat.report.squares import Square, State, state_of, state_of_run, tally
from genai_compat.results.format import SUITES
from genai_compat.results.runs import Run, version_order

_NAME_LENGTH = 80
_RANGE_COLUMNS = {
    "Every test agrees": {State.AGREES},
    "Known issues in some tests": {State.LIMITED},
    "Broken": {State.KNOWN, State.FAILING},
    "Unsupported": {State.UNSUPPORTED},
    "Not established": {State.UNTESTED, State.MISSING, State.PARTIAL, State.EMPTY},
}


def cells_by_suite(runs: Sequence[Run]) -> Table:
    own = [run for run in runs if run.result.runtime is None]
    others = {test.suite for run in own for test in run.result.tests} - {"", *SUITES}
    suites = [*SUITES, *sorted(others)]
    return Table(
        "Cells × suites",
        "Agreeing tests, out of those that the cell supports.",
        ["Cell", "All", *suites],
        [
            [clipped(run.name, _NAME_LENGTH), _whole(run), *_suite_squares(run, suites)]
            for run in own
        ],
        is_grid=True,
    )


def architectures_by_cell(runs: Sequence[Run]) -> Table:
    columns = _standing(runs)
    tests = [grouped(run.result.tests, lambda test: test.model) for run in columns]
    rows: list[list[Entry]] = [
        [
            model,
            *(
                Square(state_of(run, by_model.get(model, [])), run, ("model", model))
                for run, by_model in zip(columns, tests, strict=True)
            ),
        ]
        for model in sorted({model for by_model in tests for model in by_model} - {""})
    ]
    header = ["Model", *(clipped(run.short_cell + run.scope, _NAME_LENGTH) for run in columns)]
    return Table("Architectures × cells", "", header, rows, is_grid=True)


def exporters_by_runtime(runs: Sequence[Run]) -> Table:
    runtimes = sorted({run.result.runtime for run in runs if run.result.runtime}, key=version_order)
    rows: list[list[Entry]] = []
    for name, group in grouped(runs, lambda run: run.result.cell + run.scope).items():
        by_runtime = {run.result.runtime: run for run in group}
        if any(by_runtime):
            squares = (_whole(by_runtime[r]) if r in by_runtime else "" for r in [None, *runtimes])
            rows.append([clipped(name, _NAME_LENGTH), *squares])
    return Table(
        "Exporters × runtimes",
        "Each cell's exports on its own GenAI and on others. A blank pair was not run.",
        ["Exporter", "Own", *runtimes],
        rows,
        is_grid=True,
    )


def supported_ranges(architectures: Table) -> Table:
    return Table(
        "Supported ranges",
        "A range spans the cells that were run, and says nothing of releases between them.",
        ["Model", *_RANGE_COLUMNS],
        [
            [model, *_ranges([entry for entry in row if isinstance(entry, Square)])]
            for model, *row in architectures.rows
        ],
    )


def _ranges(squares: Sequence[Square]) -> list[str]:
    by_cell = grouped(squares, lambda square: square.run.short_cell)
    states = {cell: _established(group) for cell, group in by_cell.items()}
    return [
        spans((cell for cell, state in states.items() if state in column), states)
        for column in _RANGE_COLUMNS.values()
    ]


def _established(squares: Sequence[Square]) -> State:
    """A cell's state, from its columns. Without a full run there may be several."""
    full = (square.state for square in squares if square.run.result.is_full)
    return next(full, State.PARTIAL)


def _standing(runs: Sequence[Run]) -> list[Run]:
    """Each cell's full run on its own GenAI or, failing that, whatever there is."""
    own = [run for run in runs if run.result.runtime is None]
    full = {run.slot for run in own if run.result.is_full}
    return [run for run in own if run.result.is_full or run.slot not in full]


def _suite_squares(run: Run, suites: Sequence[str]) -> list[Square]:
    by_suite = grouped(run.result.tests, lambda test: test.suite)
    groups = ((suite, by_suite.get(suite, [])) for suite in suites)
    return [
        Square(state_of(run, tests), run, ("suite", name), tally(tests)) for name, tests in groups
    ]


def _whole(run: Run) -> Square:
    return Square(state_of_run(run), run, count=tally(run.result.tests))
