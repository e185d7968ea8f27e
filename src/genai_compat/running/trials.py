"""Tries a proposed edit of the matrix, and makes it only if the cells that it changes pass."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from genai_compat.environments.leases import lease
from genai_compat.environments.resolution import lock_of, write_locks
from genai_compat.environments.uv import Unresolvable
from genai_compat.errors import BadInput, ExitStatus, worst
from genai_compat.files import write_atomically
from genai_compat.matrix.cells import Cell, Matrix
from genai_compat.matrix.declared import load_matrix, runtimes_file
from genai_compat.matrix.proposals import Proposal
from genai_compat.matrix.spec import Spec
from genai_compat.models.registry import CATALOGUE, read
from genai_compat.paths import own_matrix_name
from genai_compat.results import storage
from genai_compat.results.verdict import gaps
from genai_compat.running.cataloguing import faults, write_catalogue
from genai_compat.running.suite import RunPlan, run_suite


class Decision(NamedTuple):
    """What became of a proposal."""

    text: str
    status: ExitStatus = ExitStatus.OK
    """That of the trial which decided."""


def adopt(proposal: Proposal, path: Path, settings: RunPlan | None) -> Decision:
    """Without settings no test is run, and an edit only has to resolve."""
    refusals = []
    for text in dict.fromkeys(proposal.texts()):
        try:
            objection = _objection if own_matrix_name(path) else _objection_with_new_catalogue
            refusal = objection(load_matrix(path), _edited(path, proposal.path, text), settings)
        except (BadInput, Unresolvable) as error:
            refusal = Decision(f"left out. {error}")
        if refusal is None:
            # A matrix file that is a link stays one.
            write_atomically(proposal.path.resolve(), text)
            write_locks(load_matrix(path))
            return Decision("added")
        refusals.append(refusal)
    status = worst(each.status for each in refusals)
    return next(each for each in reversed(refusals) if each.status is status)


def _edited(path: Path, changed: Path, text: str) -> Matrix:
    with lease() as scratch:
        for file in filter(None, (path, runtimes_file(path))):
            shutil.copy(file, scratch)
        write_atomically(scratch / changed.name, text)
        return load_matrix(scratch / path.name)


def _unlocked(spec: Spec) -> Spec:
    return replace(spec, lock_file=None)


def changed_cells(old: Matrix, new: Matrix) -> list[Cell]:
    before = set(map(_unlocked, old.specs))
    return [cell for cell in (*new.cells, *new.exporters) if _unlocked(cell.spec) not in before]


def _objection_with_new_catalogue(
    old: Matrix, new: Matrix, settings: RunPlan | None
) -> Decision | None:
    """The trial runs the architectures that the releases bring. They stay only if it passes."""
    locked = {_unlocked(cell.spec): cell for cell in (*old.cells, *old.exporters)}
    unlocked = (replace(cell, spec=_unlocked(cell.spec)) for cell in (*new.cells, *new.exporters))
    cells = [locked.get(cell.spec, cell) for cell in unlocked]
    with ExitStack() as undo:
        undo.callback(write_atomically, CATALOGUE, CATALOGUE.read_bytes())
        write_catalogue(cells, CATALOGUE)
        if found := " ".join(faults(read(CATALOGUE), cells)):
            return Decision(f"left out. {found}", ExitStatus.BAD_USAGE)
        refusal = _objection(old, new, settings)
        if refusal is None:
            undo.pop_all()
        return refusal


def _objection(old: Matrix, new: Matrix, settings: RunPlan | None) -> Decision | None:
    """A release may install and then refuse to export, so the cells must resolve and pass."""
    changed = set(map(_unlocked, new.specs)) - set(map(_unlocked, old.specs))
    for spec in changed:
        lock_of(spec)
    if settings is None:
        return None
    cells = [_on_trial(cell, old) for cell in changed_cells(old, new)]
    for quick in (True, False):
        for cell in cells:
            run = run_suite(cell, None, replace(settings, quick=quick))
            # A user's own tests may have no quick tier. The whole run then decides.
            has_no_tier = quick and run.result is not None and not run.result.tests
            if has_no_tier and run.path:
                storage.discard(run.path)
            if run.status is ExitStatus.OK or has_no_tier:
                continue
            if run.status is ExitStatus.BAD_USAGE:
                return Decision("could not be tested. pytest refused its arguments.", run.status)
            if run.status is ExitStatus.COULD_NOT_TEST:
                why = run.problem or " ".join(gaps(run.result) if run.result else [])
                return Decision(f"could not be tested. {why} See {run.path}.", run.status)
            return Decision(f"left out. {cell.name} does not pass: see {run.path}.", run.status)
    return None


def _on_trial(cell: Cell, old: Matrix) -> Cell:
    """The overrides keep a trial from being counted as the declared cell."""
    overrides = {"optimum-intel": cell.mix.optimum_intel, "genai": cell.mix.genai}
    arguments = old.arguments + cell.mix.arguments
    return replace(
        cell,
        spec=_unlocked(cell.spec),
        overrides=overrides,
        arguments=arguments,
        matrix=old.default.matrix,
        tests=old.default.tests,
    )
