"""Where the Hugging Face reference itself changes from one cell to the next.

GenAI may agree with both sides of such a change, so no single cell can show it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from genai_compat.report.causes import function_of
from genai_compat.report.document import Entry, Table, clipped, grouped, listed
from genai_compat.results.format import Record, ReferenceSummary
from genai_compat.results.runs import Run

_CONTEXT = 30


@dataclass(frozen=True)
class Drift:
    test: Record
    cells: tuple[str, str]
    before: ReferenceSummary
    after: ReferenceSummary


def drifts(runs: Sequence[Run]) -> Iterator[Drift]:
    """Each test is set against the nearest earlier cell in which it has a reference."""
    latest: dict[str, tuple[str, ReferenceSummary]] = {}
    # A narrowed run has the cell's references; an overridden one may not.
    declared = (run for run in runs if not (run.result.overrides or run.result.runtime))
    for cell, group in grouped(declared, lambda run: run.short_cell).items():
        # The first run of a cell is its full run, and overwrites the others.
        records = (test for run in reversed(group) for test in run.result.tests)
        tests = {test.id: test for test in records if _has_whole_reference(test)}
        for test in tests.values():
            assert test.reference is not None
            earlier, before = latest.get(test.id, (cell, test.reference))
            if before.digest != test.reference.digest:
                yield Drift(test, (earlier, cell), before, test.reference)
            latest[test.id] = cell, test.reference


def _has_whole_reference(test: Record) -> bool:
    """A test that stopped at a stage may have asked for only some of its references."""
    return test.reference is not None and test.stage is None


def reference_drift(runs: Sequence[Run]) -> Table:
    groups = grouped(drifts(runs), lambda drift: (drift.cells, drift.test.model))
    return Table(
        "Reference drift",
        "Hugging Face's own answer changed, for the same model and request.",
        ["Cells", "Model", "Tests", "Before", "After"],
        [_row(group) for group in groups.values()],
        unabridged=[
            " ".join(sorted({function_of(drift.test.id) for drift in group}))
            for group in groups.values()
        ],
    )


def _row(group: Sequence[Drift]) -> list[Entry]:
    example = next((d for d in group if d.before.excerpt != d.after.excerpt), group[0])
    functions = listed((function_of(drift.test.id) for drift in [example, *group]), limit=2)
    return [
        " → ".join(example.cells),
        example.test.model,
        f"{len(group)}: {functions}",
        *_around_difference(example.before, example.after),
    ]


def _around_difference(*sides: ReferenceSummary) -> list[str]:
    excerpts = [side.excerpt for side in sides]
    if len(set(excerpts)) == 1:
        return [f"digest {clipped(side.digest, 13)}" for side in sides]
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(*excerpts, strict=False))
    start = max(len(list(shared)) - _CONTEXT, 0)
    return [clipped(("…" if start else "") + text[start:], 3 * _CONTEXT) for text in excerpts]
