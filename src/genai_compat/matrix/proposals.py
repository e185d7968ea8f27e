"""The edits that would bring a matrix up to date. They keep the files' comments."""

import datetime
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit
from msgspec import Struct
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from genai_compat.files import read_text
from genai_compat.matrix.cells import EDGE, Matrix, Mix
from genai_compat.matrix.declared import runtimes_file
from genai_compat.matrix.releases import Release, releases, require_dates
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS
from genai_compat.versions import admits

PR = "pr"

# tomlkit's documents have no useful static type. `load_matrix` has checked their shape.
Document = Any


class Proposal(Struct, frozen=True, kw_only=True):
    title: str
    path: Path
    edits: tuple[Callable[[Document], None], ...]
    """Ways to make the change, the least intrusive first."""

    def texts(self) -> Iterator[str]:
        """The edited file, in each way, from the file as it is now."""
        for edit in self.edits:
            document = tomlkit.parse(read_text(self.path))
            edit(document)
            yield tomlkit.dumps(document)


def proposals(matrix: Matrix, day: datetime.date) -> Iterator[Proposal]:
    """What follows from the releases up to that day: runtimes, then companions, then cells."""
    genai, optimum_intel = _published(GENAI, day), _published(OPTIMUM_INTEL, day)
    yield from _new_runtimes(matrix, genai)
    for key, published in (("genai", genai), (OPTIMUM_INTEL, optimum_intel)):
        yield from _newer_companions(matrix, key, published, day)
    last = matrix.cells[-1].mix
    newest = {
        "date": max(day, last.date),
        OPTIMUM_INTEL: _newest(last.optimum_intel, optimum_intel),
        "genai": _newest(last.genai, genai),
    }
    for version in _new_transformers(matrix, _published(TRANSFORMERS, day)):
        edits = (partial(_add_cell, version, {}), partial(_add_cell, version, newest))
        yield Proposal(title=f"{TRANSFORMERS} {version}", path=matrix.path, edits=edits)


def _published(package: str, day: datetime.date) -> list[Release]:
    require_dates(package)
    return [each for each in releases(package) if each.is_regular and (each.date or day) <= day]


def _newest(declared: str, published: list[Release]) -> str:
    return max([declared, *(release.version for release in published)], key=Version)


def _minor(version: str) -> tuple[int, int]:
    return Version(version).major, Version(version).minor


def _new_runtimes(matrix: Matrix, published: list[Release]) -> Iterator[Proposal]:
    path = runtimes_file(matrix.path)
    for release in published:
        if path and release.date and Version(release.version) > Version(matrix.runtimes[-1].name):
            edit = partial(_append, "runtimes", {"genai": release.version, "date": release.date})
            yield Proposal(title=f"runtime {release.version}", path=path, edits=(edit,))


def _newer_companions(
    matrix: Matrix, key: str, published: list[Release], day: datetime.date
) -> Iterator[Proposal]:
    """Only ranges on the newest declared release move on. The others stay behind on purpose."""

    def declared(mix: Mix) -> str:
        return mix.optimum_intel if key == OPTIMUM_INTEL else mix.genai

    current = max((declared(cell.mix) for cell in matrix.cells), key=Version)
    version = _newest(current, published)
    for number, entry in enumerate(tomlkit.parse(read_text(matrix.path)).unwrap()["companions"]):
        cell = next(
            each for each in matrix.cells if admits(entry[TRANSFORMERS], each.mix.transformers)
        )
        if declared(cell.mix) == current != version:
            changes = {key: version, "date": max(day, cell.mix.date)}
            yield Proposal(
                title=f"{key} {version} for {TRANSFORMERS}{entry[TRANSFORMERS]}",
                path=matrix.path,
                edits=(partial(_change_companions, number, changes),),
            )


def _new_transformers(matrix: Matrix, published: list[Release]) -> list[str]:
    """The newest patch of each declared minor, and of each minor after the last."""
    declared = {_minor(cell.mix.transformers): cell.mix.transformers for cell in matrix.cells}
    newest = {_minor(release.version): release.version for release in published}
    return [
        version
        for minor, version in newest.items()
        if minor > max(declared)
        or (minor in declared and Version(version) > Version(declared[minor]))
    ]


def _append(key: str, values: dict[str, object], document: Document) -> None:
    entries = document[key]
    if isinstance(entries, tomlkit.items.AoT):
        table = tomlkit.item(values)
        table.trivia.indent = "\n"
        entries.append(table)
    else:
        pairs = (f"{name} = {tomlkit.item(value).as_string()}" for name, value in values.items())
        entries.append(tomlkit.value("{ " + ", ".join(pairs) + " }"))


def _change_companions(number: int, changes: dict[str, object], document: Document) -> None:
    document["companions"][number].update(changes)


def _add_cell(version: str, pins: dict[str, object], document: Document) -> None:
    """A new release is a new cell, so no result ever changes its name."""
    last = max(document["cells"], key=lambda cell: Version(str(cell[TRANSFORMERS])))
    is_newest = Version(version) > Version(str(last[TRANSFORMERS]))
    tags = [EDGE]
    if is_newest and {EDGE, PR} <= set(last.get("tags", ())):
        last["tags"].remove(PR)
        tags.append(PR)
    _append("cells", {TRANSFORMERS: version, "tags": tags}, document)
    ranges = document["companions"]
    if not any(admits(entry[TRANSFORMERS], version) for entry in ranges):
        before = next(each for each in ranges if admits(each[TRANSFORMERS], last[TRANSFORMERS]))
        _cover(version, before, pins, document)


def _cover(version: str, before: Document, pins: dict[str, object], document: Document) -> None:
    major, minor = _minor(version)
    end = f"<{major}.{minor + 1}"
    starts = [str(each) for each in SpecifierSet(before[TRANSFORMERS]) if ">" in each.operator]
    if starts and all(before[key] == pins[key] for key in pins.keys() - {"date"}):
        before[TRANSFORMERS] = ",".join([*starts, end])
    else:
        _append(
            "companions", {**before.unwrap(), TRANSFORMERS: f">={version},{end}", **pins}, document
        )
