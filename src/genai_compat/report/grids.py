"""The three grids, and the supported ranges that follow from them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from genai_compat.report.document import Entry, Layout, Table, clipped, grouped, spans
from genai_compat.report.squares import Square, State, state_of, state_of_run, tally
from genai_compat.results.runs import Run, version_order

_NAME_LENGTH = 70
_HEADING_LENGTH = 32
_RANGE_COLUMNS = {
    "Every test agrees": {State.AGREES},
    "Known issues in some tests": {State.LIMITED},
    "Broken": {State.KNOWN, State.FAILING},
    "Unsupported": {State.UNSUPPORTED},
    "Not established": {
        State.UNTESTED,
        State.MISSING,
        State.PARTIAL,
        State.UNCOMPARED,
        State.EMPTY,
    },
}


def cells_by_suite(runs: Sequence[Run]) -> Table:
    own = [run for run in runs if run.result.runtime is None]
    suites = _suites(own)
    return Table(
        "Cells × suites",
        "Agreeing tests, out of those that the cell supports.",
        ["Cell", "All", *suites],
        [[clipped(run.name, _NAME_LENGTH), *_run_squares(run, suites)] for run in own],
        Layout.GRID,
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
    header = ["Model", *(clipped(run.short_cell + run.scope, _HEADING_LENGTH) for run in columns)]
    return Table("Architectures × cells", "", header, rows, Layout.GRID)


def exporters_by_runtime(runs: Sequence[Run]) -> Table:
    runtimes = sorted({run.result.runtime for run in runs if run.result.runtime}, key=version_order)
    exporters = grouped(runs, lambda run: run.short_cell + run.scope)
    return Table(
        "Exporters × runtimes",
        "Each cell's exports on its own GenAI and on others. A blank pair was not run. "
        "Three versions are those of transformers, optimum-intel and GenAI in the cell.",
        ["Exporter", "Own", *runtimes],
        [
            row
            for name, group in exporters.items()
            if any(run.result.runtime for run in group)
            for row in _exporter_rows(clipped(name, _NAME_LENGTH), group, [None, *runtimes])
        ],
        Layout.GRID,
    )


def _exporter_rows(
    name: str, runs: Sequence[Run], runtimes: Sequence[str | None]
) -> Iterator[list[Entry]]:
    """One row for the whole run and one for each suite, since a runtime often breaks just one."""
    suites = _suites(runs)
    squares = {run.result.runtime: _run_squares(run, suites) for run in runs}
    for index, part in enumerate(["all", *suites]):
        row = (replace(squares[r][index], count="") if r in squares else "" for r in runtimes)
        yield [f"{name}: {part}", *row]


def supported_ranges(architectures: Table) -> Table:
    return Table(
        "Supported ranges",
        "A range spans the cells that were run, and says nothing of releases between them.",
        ["Model", *_RANGE_COLUMNS],
        [
            [model, *_ranges([entry for entry in row if isinstance(entry, Square)])]
            for model, *row in architectures.rows
            if any(isinstance(entry, Square) and entry.run.result.is_full for entry in row)
        ],
        Layout.COLUMNS,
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


def _suites(runs: Sequence[Run]) -> list[str]:
    asked = {suite for run in runs for suite in run.result.selection.suites}
    return sorted(asked | {test.suite for run in runs for test in run.result.tests} - {""})


def _run_squares(run: Run, suites: Sequence[str]) -> list[Square]:
    """The whole run, then each suite."""
    by_suite = grouped(run.result.tests, lambda test: test.suite)
    groups = ((suite, by_suite.get(suite, [])) for suite in suites)
    return [
        Square(state_of_run(run), run, count=tally(run.result.tests)),
        *(
            Square(state_of(run, tests), run, ("suite", name), tally(tests))
            for name, tests in groups
        ),
    ]
