"""Which cells and runtimes are asked for."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from genai_compat.errors import BadInput, suggestion
from genai_compat.matrix.adhoc import Wanted
from genai_compat.matrix.cells import GRID, Cell, Matrix, Runtime, Target
from genai_compat.matrix.spec import Sources

OWN = "own"
ALL = "all"


class Choice(Struct, frozen=True, kw_only=True):
    """The CELL options, checked but not yet looked up."""

    matrix: Matrix
    wanted: Wanted = Wanted()
    also_wanted: tuple[Wanted, ...] = ()
    """The further cells that a repeated version option asks for."""
    every: bool = False
    tags: tuple[str, ...] = ()
    runtimes: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    python: str | None = None
    ignore_caps: bool = False
    sources: Sources = Sources()


def declared_targets(matrix: Matrix, tags: Collection[str], *, every: bool) -> list[Target]:
    """One target for each chosen cell. The tag `runtimes` brings every declared runtime."""
    cells = (*matrix.cells, *matrix.exporters)
    chosen = {tag.strip().lower() for tag in tags}
    known = sorted({tag for cell in cells for tag in cell.tags})
    for tag in sorted(chosen.difference(known)):
        raise BadInput(
            f"No cell in {matrix.path} has the tag {tag!r}. "
            f"The tags are {', '.join(known)}.{suggestion(tag, known)}"
        )
    targets = []
    for cell in cells:
        runtimes: list[Runtime | None] = []
        if (every and cell in matrix.cells) or (cell.tags & chosen) - {GRID}:
            runtimes.append(None)
        if GRID in cell.tags & chosen:
            runtimes += matrix.runtimes
        if runtimes:
            targets.append(Target(cell=cell, runtimes=tuple(runtimes)))
    return targets


def arguments_for(cell: Cell, runtimes: Sequence[Runtime | None]) -> list[str]:
    """What follows `genai-compat run` to run the cell on these runtimes."""
    arguments = list(cell.arguments)
    if list(runtimes) != [None]:
        for runtime in runtimes:
            arguments += ["--runtime", runtime.argument if runtime else OWN]
    return arguments
