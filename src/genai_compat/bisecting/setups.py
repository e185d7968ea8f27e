"""The environments in which one probe runs."""

from msgspec import Struct
from msgspec.structs import replace

from genai_compat.environments.resolution import lock_of
from genai_compat.environments.uv import Unresolvable
from genai_compat.matrix.cells import Cell, Matrix, Runtime
from genai_compat.matrix.spec import Spec


class Setup(Struct, frozen=True):
    cell: Cell
    runtime: Runtime | None = None

    @property
    def specs(self) -> list[Spec]:
        return [part.spec for part in (self.cell, self.runtime) if part]


def holding(spec: Spec, matrix: Matrix) -> Setup:
    """An environment that is no cell of the matrix, in the form in which the suite takes one."""
    return Setup(replace(matrix.default, spec=spec, overrides={"environment": spec.name}))


def resolves(spec: Spec) -> bool:
    try:
        lock_of(spec)
    except Unresolvable:
        return False
    return True
