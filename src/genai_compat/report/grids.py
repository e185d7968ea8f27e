"""The grids, and the supported ranges that follow from them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from genai_compat.report.document import Entry, Layout, Table, clipped, grouped, spans
from genai_compat.report.squares import Square, State, state_of, state_of_run, tally
from genai_compat.results.format import Record
from genai_compat.results.runs import Run, version_order
from genai_compat.results.verdict import is_incompatibility

_NAME_LENGTH = 70
_HEADING_LENGTH = 32
_NO_SUITE = "own tests"
_NO_MODEL = "(no model)"
_TOKENIZER_TEST = re.compile(r"tests/llm/test_(tokenizer|chat_templates)")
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
        ["Cell", "All", *(suite or _NO_SUITE for suite in suites)],
        [[clipped(run.name, _NAME_LENGTH), *_run_squares(run, suites)] for run in own],
        Layout.GRID,
    )


def models_by_cell(runs: Sequence[Run]) -> tuple[Table, Table]:
    """The architectures, and apart from them the many models that are only a tokenizer."""
    columns = _columns(runs)
    tests = {run: grouped(run.result.tests, lambda test: test.model) for run in chain(*columns)}
    models = {model for by_model in tests.values() for model in by_model}
    whole = {
        model
        for by_model in tests.values()
        for model, group in by_model.items()
        if not all(_TOKENIZER_TEST.match(test.id) for test in group)
    }
    header = ["Model", *(_heading(column[0]) for column in columns)]

    elsewhere = any(run.result.runtime for run in tests)
    note = "On the runtime under test, and not on each cell's own GenAI." if elsewhere else ""

    def grid(title: str, chosen: set[str]) -> Table:
        rows: list[list[Entry]] = [
            [model or _NO_MODEL, *(_model_square(model, column, tests) for column in columns)]
            for model in (_unnamed_last(chosen) if any(chosen) else [])
        ]
        return Table(title, note, header, rows, Layout.GRID)

    return grid("Architectures × cells", whole), grid("Tokenizers × cells", models - whole)


def _columns(runs: Sequence[Run]) -> list[list[Run]]:
    """Each column's run, followed by the later reruns of some of its tests."""
    runtimes = {run.result.runtime for run in runs}
    # A build that is being certified is the only runtime, and takes the place of the cells' own.
    main = runtimes.pop() if len(runtimes) == 1 else None
    on_main = [run for run in runs if run.result.runtime == main]
    full = {run.slot: run for run in on_main if run.result.is_full}
    models = {test.model for run in full.values() for test in run.result.tests}
    columns = {run: [run] for run in full.values()}
    for run in (run for run in on_main if not run.result.is_full):
        whole = full.get(run.slot)
        if whole and not run.result.overrides and run.result.started >= whole.result.started:
            columns[whole].append(run)
        elif not whole or any(
            is_incompatibility(t) or t.model not in models for t in run.result.tests
        ):
            columns[run] = [run]
    return [columns[run] for run in on_main if run in columns]


def _heading(run: Run) -> str:
    return clipped(run.short_cell + run.scope, _HEADING_LENGTH)


def _model_square(
    model: str, column: Sequence[Run], tests: dict[Run, dict[str, list[Record]]]
) -> Square:
    """A rerun can add a failure or a model to its cell. It cannot take a failure away."""
    squares = [
        Square(state_of(run, tests[run].get(model, [])), run, ("model", model)) for run in column
    ]
    return min(squares, key=lambda s: (s.state is not State.FAILING, model not in tests[s.run]))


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
    for index, part in enumerate(["all", *(suite or _NO_SUITE for suite in suites)]):
        row = (replace(squares[r][index], count="") if r in squares else "" for r in runtimes)
        yield [f"{name}: {part}", *row]


def supported_ranges(architectures: Table) -> Table:
    models = {
        model: _states([entry for entry in row if isinstance(entry, Square)])
        for model, *row in architectures.rows
        if model != _NO_MODEL
        and any(isinstance(entry, Square) and _is_conclusive(entry) for entry in row)
    }
    note = "A range spans the cells that were run, and says nothing of releases between them."
    return Table(
        "Supported ranges",
        f"{note} {architectures.note}".rstrip(),
        ["Model", *_RANGE_COLUMNS],
        [[model, *_ranges(states)] for model, states in models.items()],
        Layout.COLUMNS,
        [" ".join(states) for states in models.values()],
    )


def _ranges(states: dict[str, State]) -> list[str]:
    return [
        spans((cell for cell, state in states.items() if state in column), states)
        for column in _RANGE_COLUMNS.values()
    ]


def _states(squares: Sequence[Square]) -> dict[str, State]:
    """Each cell's state. A cell may have several columns, and that of its full run comes first."""
    return {
        cell: next((square.state for square in group if _is_conclusive(square)), State.PARTIAL)
        for cell, group in grouped(squares, lambda square: square.run.short_cell).items()
    }


def _is_conclusive(square: Square) -> bool:
    """Only a full run shows that a model works. Any run of the plain cell can show it broken."""
    result = square.run.result
    return result.is_full or (square.state is State.FAILING and not result.overrides)


def _suites(runs: Sequence[Run]) -> list[str]:
    asked = {suite for run in runs for suite in run.result.selection.suites}
    return _unnamed_last(asked | {test.suite for run in runs for test in run.result.tests})


def _unnamed_last(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (not name, name))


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
