"""Cells and runtimes: the two axes of the grid."""

import datetime
from pathlib import Path

from msgspec import Struct
from packaging.version import Version

from genai_compat.matrix.spec import (
    HARNESS_REQUIREMENTS,
    TRANSFORMERS,
    Spec,
    merge,
    openvino_pins,
    optimum_intel_pin,
)

CORE = "core"
EDGE = "edge"
GRID = "runtimes"
"""The tag of the exporters that run on every declared runtime."""


class Mix(Struct, frozen=True, kw_only=True):
    """The versions that make a cell."""

    transformers: str
    optimum_intel: str
    genai: str
    python: str
    date: datetime.date
    requirements: tuple[str, ...] = ()

    @property
    def arguments(self) -> tuple[str, ...]:
        return (
            *("--transformers", self.transformers),
            *("--optimum-intel", self.optimum_intel),
            *("--genai", self.genai),
        )

    def spec(self, name: str, lock_file: Path | None = None) -> Spec:
        pins = (
            f"{TRANSFORMERS}=={self.transformers}",
            optimum_intel_pin(self.optimum_intel),
            *openvino_pins(self.genai),
        )
        requirements = merge(HARNESS_REQUIREMENTS, (*self.requirements, *pins))
        return Spec(
            name=name,
            python=self.python,
            date=self.date,
            requirements=requirements,
            lock_file=lock_file,
        )


class OwnTests(Struct, frozen=True, kw_only=True):
    """The tests that a matrix file names. They take the place of the bundled suite."""

    folder: Path
    paths: tuple[str, ...]
    """Within that folder."""


class Cell(Struct, frozen=True, kw_only=True):
    """An environment that computes references, exports models and runs pytest."""

    mix: Mix
    spec: Spec
    arguments: tuple[str, ...]
    """What selects this cell after `genai-compat run`."""
    tags: frozenset[str] = frozenset()
    overrides: dict[str, str] = {}
    """Departures from the cell of this name, by option."""
    matrix: str | None = None
    """The name of the user's own matrix file that it is from."""
    tests: OwnTests | None = None

    @property
    def name(self) -> str:
        return self.spec.name


class Runtime(Struct, frozen=True, kw_only=True):
    """A torch-free environment that holds one GenAI build."""

    name: str
    spec: Spec
    argument: str
    """What selects this runtime after `--runtime`."""


class Target(Struct, frozen=True, kw_only=True):
    cell: Cell
    runtimes: tuple[Runtime | None, ...] = (None,)
    """Where the cell's exports run. `None` is the cell's own GenAI."""


class Matrix(Struct, frozen=True, kw_only=True):
    path: Path
    locks: Path
    arguments: tuple[str, ...]
    """What selects this matrix on a command line."""
    cells: tuple[Cell, ...]
    """One for each declared transformers release, oldest first."""
    exporters: tuple[Cell, ...]
    """Further mixes, which only the runtime grid uses."""
    runtimes: tuple[Runtime, ...]

    @property
    def default(self) -> Cell:
        """The newest core cell."""
        return max(self.cells, key=lambda cell: (CORE in cell.tags, Version(cell.mix.transformers)))

    @property
    def specs(self) -> list[Spec]:
        """Everything whose lock belongs to this matrix."""
        cells = [cell.spec for cell in (*self.cells, *self.exporters)]
        specs = [*cells, *(runtime.spec for runtime in self.runtimes)]
        return [spec for spec in specs if spec.lock_file and spec.lock_file.parent == self.locks]


def cell_name(transformers: str) -> str:
    return f"{TRANSFORMERS}-{transformers}"


def release_runtime(
    genai: str, python: str, date: datetime.date | None, locks: Path | None = None
) -> Runtime:
    name = f"genai-{genai}"
    spec = Spec(
        name=name,
        python=python,
        date=date,
        requirements=merge((), openvino_pins(genai)),
        lock_file=lock_file(locks, name) if locks else None,
    )
    return Runtime(name=genai, spec=spec, argument=genai)


def lock_file(locks: Path, name: str) -> Path:
    return locks / f"{name}.txt"
