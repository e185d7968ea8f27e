"""Reads the matrix files, and refuses one that is ambiguous or has an unused entry."""

import datetime
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from genai_compat.errors import BadInput, suggestion
from genai_compat.files import read_toml
from genai_compat.matrix import typed
from genai_compat.matrix.cells import (
    CORE,
    EDGE,
    GRID,
    Cell,
    Matrix,
    Mix,
    OwnTests,
    Runtime,
    cell_name,
    lock_file,
    release_runtime,
)
from genai_compat.matrix.spec import OPTIMUM_INTEL, TRANSFORMERS, merge, name_of
from genai_compat.paths import MATRICES, own_matrix_name
from genai_compat.versions import OPENVINO_TRIO, admits

CELLS_FILE = MATRICES / "transformers.toml"
RUNTIMES_FILE = MATRICES / "runtimes.toml"
MAX_ENTRIES = 1000

_PINNED_BY_KEY = {TRANSFORMERS, OPTIMUM_INTEL, *OPENVINO_TRIO}
_Some = Meta(min_length=1, max_length=MAX_ENTRIES)


class _Entry(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    pass


class CellEntry(_Entry, frozen=True):
    transformers: str
    tags: tuple[str, ...] = ()


class Companions(_Entry, frozen=True):
    transformers: str
    python: str
    date: datetime.date
    optimum_intel: str
    genai: str
    requirements: tuple[str, ...] = ()


class CellsFile(_Entry, frozen=True):
    cells: Annotated[list[CellEntry], _Some]
    companions: Annotated[list[Companions], _Some]
    tests: Annotated[list[str], _Some] | None = None


class RuntimeEntry(_Entry, frozen=True):
    genai: str
    date: datetime.date


class ExporterEntry(_Entry, frozen=True):
    transformers: str
    optimum_intel: str | None = None
    genai: str | None = None
    date: datetime.date | None = None
    requirements: tuple[str, ...] = ()


class RuntimesFile(_Entry, frozen=True):
    python: str
    runtimes: Annotated[list[RuntimeEntry], _Some]
    exporters: Annotated[list[ExporterEntry], Meta(max_length=MAX_ENTRIES)] = []


def load_matrix(path: Path | None = None) -> Matrix:
    """A matrix file with the runtimes.toml beside it, or else with the bundled runtimes."""
    arguments = (f"--matrix={path}",) if path else ()
    path = (path or CELLS_FILE).absolute()
    file = read_toml(path, CellsFile)
    cells, tests = _cells(file, path), _own_tests(file, path)
    beside = runtimes_file(path)
    declared = read_toml(beside or RUNTIMES_FILE, RuntimesFile)
    runtimes = _runtimes(declared, beside or RUNTIMES_FILE, _locks(path if beside else CELLS_FILE))
    grid = [
        _exporter(entry, cells, f"{beside}, exporter {number}", _locks(path))
        for number, entry in enumerate(declared.exporters if beside else (), 1)
    ]
    _refuse_repeats((cell.name for cell in grid), f"{beside}")
    # An exporter that is a declared cell takes that cell's place.
    every = list({cell.name: cell for cell in (*cells, *grid)}.values())
    every = [
        replace(
            cell, arguments=arguments + cell.arguments, matrix=own_matrix_name(path), tests=tests
        )
        for cell in every
    ]
    return Matrix(
        path=path,
        locks=_locks(path),
        arguments=arguments,
        cells=tuple(every[: len(cells)]),
        exporters=tuple(every[len(cells) :]),
        runtimes=runtimes,
    )


def runtimes_file(path: Path) -> Path | None:
    beside = path.with_name(RUNTIMES_FILE.name)
    return beside if beside.exists() else None


def matrix_files(path: Path | None) -> tuple[Path, Path]:
    """The two files that `load_matrix` reads."""
    path = path or CELLS_FILE
    return path, runtimes_file(path) or RUNTIMES_FILE


def _locks(path: Path) -> Path:
    # Two matrix files in one folder may give one cell name different pins.
    return path.with_name("locks" if path.name == CELLS_FILE.name else f"{path.stem}.locks")


def _own_tests(declared: CellsFile, path: Path) -> OwnTests | None:
    if declared.tests is None:
        return None
    paths = [Path(os.path.normpath(typed)) for typed in declared.tests]
    for each in paths:
        if each.anchor or ".." in each.parts:
            raise BadInput(f"{path}: the tests {str(each)!r} must be within this file's folder.")
    names = tuple(dict.fromkeys(each.as_posix() for each in paths))
    return OwnTests(folder=path.parent.resolve(), paths=names)


def _cells(declared: CellsFile, path: Path) -> list[Cell]:
    ranges = [
        _checked(entry, f"{path}, companions {number}")
        for number, entry in enumerate(declared.companions, 1)
    ]
    _refuse_overlaps(ranges, path)
    cells = [
        _cell(entry, ranges, path, f"{path}, cell {number}")
        for number, entry in enumerate(declared.cells, 1)
    ]
    _refuse_repeats((cell.name for cell in cells), str(path))
    for entry in ranges:
        if not any(admits(entry.transformers, cell.mix.transformers) for cell in cells):
            raise BadInput(
                f"{path}: no cell uses the companions for {entry.transformers!r}. "
                "Add a cell or remove the entry."
            )
    return sorted(cells, key=lambda cell: Version(cell.mix.transformers))


def _checked(entry: Companions, place: str) -> Companions:
    try:
        SpecifierSet(entry.transformers)
    except InvalidSpecifier:
        raise BadInput(
            f"{place}: {entry.transformers!r} is not a range, such as '>=4.45,<4.57'."
        ) from None
    requirements = tuple(_requirement(line, place) for line in entry.requirements)
    _refuse_repeats(map(name_of, requirements), place)
    return replace(
        entry,
        python=typed.python_version(entry.python, place),
        optimum_intel=typed.exact_version(entry.optimum_intel, place),
        genai=typed.genai_version(entry.genai, place),
        requirements=requirements,
    )


def _requirement(line: str, place: str) -> str:
    requirement = typed.parse_requirement(line, place)
    if requirement.url:
        raise BadInput(
            f"{place}: {requirement.name} is pinned to a URL or a git ref, which can move. "
            "Pin a release, and test other builds with `run --with`."
        )
    if name_of(str(requirement)) in _PINNED_BY_KEY:
        raise BadInput(
            f"{place}: {requirement.name} cannot be in `requirements`. "
            "The keys `transformers`, `optimum-intel` and `genai` decide its version."
        )
    return str(requirement)


def _refuse_overlaps(ranges: Sequence[Companions], path: Path) -> None:
    for first, second in combinations((entry.transformers for entry in ranges), 2):
        if not (SpecifierSet(first) & SpecifierSet(second)).is_unsatisfiable():
            raise BadInput(
                f"{path}: the companions for {first!r} and {second!r} overlap. Narrow one of them."
            )


def _refuse_repeats(names: Iterable[str], place: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise BadInput(f"{place}: {name} is declared {count} times. Keep one.")


def _cell(entry: CellEntry, ranges: Sequence[Companions], path: Path, place: str) -> Cell:
    version = typed.exact_version(entry.transformers, place)
    companions = next((each for each in ranges if admits(each.transformers, version)), None)
    if companions is None:
        raise BadInput(f"{place}: no range of companions holds {version}. Widen one or add one.")
    mix = Mix(
        transformers=version,
        optimum_intel=companions.optimum_intel,
        genai=companions.genai,
        python=companions.python,
        date=companions.date,
        requirements=companions.requirements,
    )
    name = cell_name(version)
    tags = {_tag(tag, place) for tag in entry.tags}
    return Cell(
        mix=mix,
        spec=mix.spec(name, lock_file(_locks(path), name)),
        arguments=("--transformers", version),
        tags=frozenset(tags if EDGE in tags else {*tags, CORE}),
    )


def _tag(text: str, place: str) -> str:
    tag = text.strip().lower()
    if not re.fullmatch(r"\w[\w-]*", tag):
        raise BadInput(f"{place}: the tag {text!r} must be one word.")
    if tag == GRID:
        raise BadInput(f"{place}: the tag {GRID!r} comes from `exporters` in runtimes.toml.")
    return tag


def _runtimes(declared: RuntimesFile, path: Path, locks: Path) -> tuple[Runtime, ...]:
    python = typed.python_version(declared.python, str(path))
    runtimes = [
        release_runtime(
            typed.genai_version(entry.genai, f"{path}, runtime {number}"), python, entry.date, locks
        )
        for number, entry in enumerate(declared.runtimes, 1)
    ]
    _refuse_repeats((runtime.name for runtime in runtimes), str(path))
    return tuple(sorted(runtimes, key=lambda runtime: Version(runtime.name)))


def _exporter(entry: ExporterEntry, cells: Sequence[Cell], place: str, locks: Path) -> Cell:
    by_version = {cell.mix.transformers: cell for cell in cells}
    version = typed.exact_version(entry.transformers, place)
    if version not in by_version:
        raise BadInput(f"{place}: no cell has {version}.{suggestion(version, by_version)}")
    cell = by_version[version]
    if not (entry.optimum_intel or entry.genai or entry.date or entry.requirements):
        return replace(cell, tags=cell.tags | {GRID})
    if not (entry.optimum_intel and entry.genai and entry.date):
        raise BadInput(f"{place}: give `optimum-intel`, `genai` and `date` together, or none.")
    mix = replace(
        cell.mix,
        optimum_intel=typed.exact_version(entry.optimum_intel, place),
        genai=typed.genai_version(entry.genai, place),
        date=entry.date,
        requirements=merge(
            cell.mix.requirements, (_requirement(line, place) for line in entry.requirements)
        ),
    )
    name = f"{cell.name}-{OPTIMUM_INTEL}-{mix.optimum_intel}-genai-{mix.genai}"
    return Cell(
        mix=mix,
        spec=mix.spec(name, lock_file(locks, name)),
        arguments=mix.arguments,
        tags=frozenset({GRID}),
    )
