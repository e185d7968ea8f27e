"""Puts one build of a package into an environment in which as little else moves as can."""

import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

from msgspec import Struct
from msgspec.structs import replace
from packaging.version import Version

from genai_compat.bisecting.builds import Build
from genai_compat.environments.candidates import find_candidate, requirements_of
from genai_compat.environments.resolution import lock_of
from genai_compat.environments.uv import Unresolvable
from genai_compat.errors import BadInput
from genai_compat.matrix.cells import Cell, Matrix, Runtime
from genai_compat.matrix.selection import Choice
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS, Spec, optimum_intel_pin
from genai_compat.running.targets import find_targets
from genai_compat.versions import OPENVINO_TRIO


class CellAndRuntime(Struct, frozen=True):
    """Where one probe runs. Without a runtime, the cell's own GenAI is used."""

    cell: Cell
    runtime: Runtime | None = None

    @property
    def specs(self) -> list[Spec]:
        return [part.spec for part in (self.cell, self.runtime) if part]


Placement = Callable[[Build], CellAndRuntime]


class Placer(Struct, frozen=True, kw_only=True):
    """Each public method is a `Placement`."""

    package: str
    choice: Choice
    python: str
    good: Build
    scratch: Path

    def alone(self, build: Build) -> CellAndRuntime:
        """Only the package, what it needs, and what `--with` adds."""
        near = None if build == self.good else self.alone(self.good).cell.spec
        name, sources = f"{self.package}-{build.version}", self.choice.sources
        spec = Spec(name=name, python=self.python, requirements=(), near=near, sources=sources)
        typed = (*self.choice.candidates, self._candidate(build))
        requirements = requirements_of(find_candidate(each, spec) for each in typed)
        return as_cell(replace(spec, requirements=requirements), self.choice.matrix)

    def as_runtime(self, build: Build) -> CellAndRuntime:
        runtime = self._folder(build) if build.wheels else build.version
        return _chosen(replace(self.choice, runtimes=(runtime,)))

    def in_cell(self, build: Build) -> CellAndRuntime:
        # Declared ranges admit pairs that do not work, so the matrix chooses the optimum-intel.
        if self.package == TRANSFORMERS and not build.wheels:
            return _chosen(self._cell_of(build))
        base = self._cell_of(self.good)
        added = [self._candidate(build)]
        if self.package in OPENVINO_TRIO and self.package != GENAI and not build.wheels:
            added.append(f"{GENAI}=={'.'.join(build.version.split('.')[:3])}.*")
        held = _chosen(replace(base, candidates=(*base.candidates, *added)))
        if self.package == OPTIMUM_INTEL and not resolves(held.cell.spec) and not build.wheels:
            return _chosen(self._cell_of(build))
        return held

    def _cell_of(self, build: Build) -> Choice:
        if build.wheels or self.package not in (TRANSFORMERS, OPTIMUM_INTEL):
            return self.choice
        version = {self.package.replace("-", "_"): Version(build.version)}
        return replace(self.choice, wanted=replace(self.choice.wanted, **version))

    def _candidate(self, build: Build) -> str:
        if build.wheels:
            return self._folder(build)
        if self.package == OPTIMUM_INTEL:
            return optimum_intel_pin(build.version)
        return f"{self.package}=={build.version}"

    def _folder(self, build: Build) -> str:
        folder = mkdtemp(dir=self.scratch)
        for wheel in build.wheels:
            shutil.copy(wheel, folder)
        return folder


def as_cell(spec: Spec, matrix: Matrix) -> CellAndRuntime:
    """An environment that is no cell of the matrix, in the form in which the suite takes one."""
    return CellAndRuntime(replace(matrix.default, spec=spec, overrides={"environment": spec.name}))


def resolves(spec: Spec) -> bool:
    try:
        lock_of(spec)
    except Unresolvable:
        return False
    return True


def _chosen(choice: Choice) -> CellAndRuntime:
    target, *others = find_targets(choice)
    if others or len(target.runtimes) > 1:
        raise BadInput("A search runs in one cell on one runtime. Narrow --tag or --runtime.")
    return CellAndRuntime(target.cell, target.runtimes[0])
