"""Which cells and runtimes `check` tries, and which cell reads a checkpoint rightly."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from genai_compat.check.own_versions import own_versions
from genai_compat.check.question import Question
from genai_compat.errors import BadInput
from genai_compat.matrix.adhoc import Wanted
from genai_compat.matrix.cells import Cell, Matrix, Runtime
from genai_compat.matrix.selection import ALL, Choice
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS
from genai_compat.models.described import Described
from genai_compat.running.targets import find_targets
from genai_compat.versions import OPENVINO_TRIO

log = logging.getLogger(__name__)

# Besides the three that make a cell, these can change an export or its output.
_ALSO_COPIED = {"torch", "optimum", "nncf", "tokenizers", *OPENVINO_TRIO} - {GENAI}
_RANGE = re.compile(r"transformers((?:,?[<>=]=?[\d.]*\d)+)")
_BOUND = re.compile(r"(Minimum|Maximum) required is v?([\d.]*\d)")


class Combination(Struct, frozen=True):
    cell: Cell
    runtime: Runtime | None = None


def first_combinations(choice: Choice, question: Question, env: Path | None) -> list[Combination]:
    """The user's own versions, then the newest first."""
    if not question.is_compared and (choice.wanted.transformers or choice.wanted.optimum_intel):
        raise BadInput(
            "--transformers and --optimum-intel apply to an export only with --reference."
        )
    own = _own(choice, env, question) if env else []
    found = [*own, *_chosen(choice, question)]
    return [each for index, each in enumerate(found) if each not in found[:index]]


def names_cells(choice: Choice) -> bool:
    return bool(choice.every or choice.tags or choice.wanted != Wanted())


def in_cell(choice: Choice, cell: Cell, question: Question) -> list[Combination]:
    return _found(
        replace(choice, wanted=Wanted(transformers=Version(cell.mix.transformers))), question
    )


def cell_in_range(matrix: Matrix, refusal: str, refusing: Cell) -> Cell | None:
    """The newest cell whose transformers lies in the range that the exporter's refusal names."""
    named = _RANGE.search(refusal)
    signs = {"Minimum": ">=", "Maximum": "<="}
    bounds = named[1].split(",") if named else [signs[s] + v for s, v in _BOUND.findall(refusal)]
    # The exporter's "<=5.0" admits every patch of 5.0.
    admitted = SpecifierSet(",".join(re.sub(r"^(<=\d+\.\d+)$", r"\1.999", each) for each in bounds))
    cells = [cell for cell in matrix.cells if bounds and cell.mix.transformers in admitted]
    alike = [cell for cell in cells if cell.mix.optimum_intel == refusing.mix.optimum_intel]
    return (alike or cells)[-1] if cells else None


def faithful_cell(matrix: Matrix, model: Described) -> Cell:
    """The nearest to the transformers that saved the checkpoint, and no older if there is one."""
    newer = (cell for cell in matrix.cells if not is_older(cell.mix.transformers, model))
    return next(newer, matrix.cells[-1]) if model.saved_by else matrix.default


def is_older(transformers: str, model: Described) -> bool:
    return Version(transformers).release[:2] < model.saved_by


def _found(choice: Choice, question: Question) -> list[Combination]:
    if question.model.adapter and not any(each.startswith("peft") for each in choice.candidates):
        choice = replace(choice, candidates=(*choice.candidates, "peft"))
    targets = find_targets(choice)
    return [Combination(each.cell, runtime) for each in targets for runtime in each.runtimes][::-1]


def _chosen(choice: Choice, question: Question) -> Iterable[Combination]:
    """Unless told otherwise: each runtime for an export, and else a few cells."""
    matrix = choice.matrix
    if question.model.is_exported:
        if not (choice.runtimes or choice.wanted.genai):
            choice = replace(choice, runtimes=(ALL,))
        return _found(_reading_rightly(choice, question), question)
    # No exporter touches a GGUF file, so one transformers is as good as another.
    if names_cells(choice) or question.model.gguf:
        return _found(choice, question)
    last_v4 = [cell for cell in matrix.cells if Version(cell.mix.transformers).major == 4][-1:]
    few = (matrix.cells[-1], matrix.default, *last_v4)
    return [each for cell in few for each in in_cell(choice, cell, question)]


def _reading_rightly(choice: Choice, question: Question) -> Choice:
    """Where the cell only computes the reference, it may as well be one that can."""
    matrix, source = choice.matrix, question.source
    is_stale = question.is_compared and is_older(matrix.default.mix.transformers, source)
    if names_cells(choice) or not is_stale:
        return choice
    faithful = Version(faithful_cell(matrix, source).mix.transformers)
    return replace(choice, wanted=Wanted(transformers=faithful))


def _own(choice: Choice, env: Path, question: Question) -> list[Combination]:
    making = (TRANSFORMERS, OPTIMUM_INTEL, GENAI)
    adapting = ["peft"] if question.model.adapter else []
    own = own_versions(env, choice.matrix, {*making, *_ALSO_COPIED, *adapting})
    mine = Choice(matrix=choice.matrix, python=choice.python, ignore_caps=choice.ignore_caps)
    for name in (GENAI, *[TRANSFORMERS] * (OPTIMUM_INTEL in own)):
        if name not in own:
            raise BadInput(f"--env: {env} has no {name}.")
    if question.model.is_exported or OPTIMUM_INTEL not in own:
        log.info("Of %s, only its GenAI is tried: it does not make the export.", env)
        runtime = own.builds.get(GENAI) or own.releases[GENAI]
        return _found(_reading_rightly(replace(mine, runtimes=(runtime,)), question), question)
    transformers, optimum_intel, genai = (
        Version(own.releases[name]) if name in own.releases else None for name in making
    )
    pins = [f"{name}=={own.releases[name]}" for name in sorted(own.releases) if name not in making]
    wanted = Wanted(transformers=transformers, optimum_intel=optimum_intel, genai=genai)
    candidates = (*pins, *own.builds.values())
    return _found(replace(mine, wanted=wanted, candidates=candidates), question)
