"""Reads the packages of an environment from a lock, a freeze file, a result or a cell's name."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from genai_compat.environments.resolution import lock_of
from genai_compat.errors import BadInput, suggestion
from genai_compat.files import read_text
from genai_compat.matrix.cells import Matrix, cell_name
from genai_compat.matrix.typed import parse_requirement, parse_version
from genai_compat.results import storage
from genai_compat.versions import OPENVINO_TRIO

MAX_PACKAGES = 5000
_COMMENT = re.compile(r"(?:^|\s)#.*")
_HASH = re.compile(r"\s--hash[= ]\S+")
_EDITABLE = re.compile(r"(?:-e|--editable)[\s=]*")
_LOCATION = re.compile(r"[\w+]+://|[./~]|[A-Za-z]:[/\\]|\S+\.whl$")
_EGG = re.compile(r"[#&]egg=([A-Za-z0-9][\w.-]*)")
_INDEX_OPTION = re.compile(
    r"-[if]|--(?:(?:extra-)?index-url|find-links|trusted-host|no-index|pre\b|(?:no|only)-binary)"
)


class Link(Struct, frozen=True):
    """An editable or URL line."""

    location: str
    name: str = ""


class Snapshot(Struct, frozen=True, kw_only=True):
    versions: dict[str, str]
    """By canonical name."""
    links: tuple[Link, ...] = ()
    notes: tuple[str, ...] = ()


def stated_python(typed: str, matrix: Matrix) -> str | None:
    """A lock and a result say which Python they are for. A freeze file does not."""
    text = _text(typed, matrix)
    stated = storage.load(Path(typed)).host.python if _is_result(text) else ""
    found = re.search(r"^# python: (\d+\.\d+)", f"# python: {stated}\n{text}", re.MULTILINE)
    return found[1] if found else None


def read_snapshot(typed: str, matrix: Matrix, python: str) -> Snapshot:
    text = _text(typed, matrix)
    snapshot = _of_result(Path(typed)) if _is_result(text) else parse_freeze(text, typed, python)
    if not 0 < len(snapshot.versions) + len(snapshot.links) <= MAX_PACKAGES:
        raise BadInput(f"{typed} must list from 1 to {MAX_PACKAGES} packages.")
    return snapshot


def parse_freeze(text: str, origin: str, python: str) -> Snapshot:
    versions: dict[str, str] = {}
    links, notes = [], []
    for number, line in _lines(text):
        place = f"{origin}, line {number}"
        if _INDEX_OPTION.match(line):
            notes.append(f"{place} is ignored: uv's settings say where packages come from.")
        elif _EDITABLE.match(line) or _LOCATION.match(line):
            egg = _EGG.search(line)
            location = line[found.end() :] if (found := _EDITABLE.match(line)) else line
            links.append(Link(location, canonicalize_name(egg[1]) if egg else ""))
        elif line.startswith("-"):
            raise BadInput(
                f"{place}: {line.split()[0]} has no place here. Give `pip freeze` output."
            )
        elif applies(requirement := parse_requirement(line, place), python):
            name = canonicalize_name(requirement.name)
            if requirement.url:
                links.append(Link(requirement.url, name))
            else:
                _add(versions, name, _pinned(requirement, place), place)
    return Snapshot(versions=versions, links=tuple(links), notes=tuple(notes))


def applies(requirement: Requirement, python: str) -> bool:
    """On this machine, with that Python and no extra."""
    version = Version(python)
    facts = {
        "python_version": f"{version.major}.{version.minor}",
        "python_full_version": f"{version.major}.{version.minor}.{version.micro}",
    }
    return requirement.marker is None or requirement.marker.evaluate(facts)


def _text(typed: str, matrix: Matrix) -> str:
    if Path(typed).exists():
        return read_text(Path(typed))
    cells = {cell.name: cell for cell in (*matrix.cells, *matrix.exporters)}
    if cell := cells.get(typed.lower()) or cells.get(cell_name(typed)):
        return lock_of(cell.spec)
    raise BadInput(f"{typed} is neither a file nor a declared cell.{suggestion(typed, cells)}")


def _is_result(text: str) -> bool:
    return text.lstrip().startswith("{")


def _of_result(path: Path) -> Snapshot:
    result = storage.load(path)
    packages, notes, place = result.packages, [], str(path)
    if result.runtime:
        packages |= {
            name: v for name, v in result.runtime_packages.items() if name in OPENVINO_TRIO
        }
        notes.append(f"{path} ran on a separate runtime, whose OpenVINO here also does the export.")
    versions: dict[str, str] = {}
    for name, version in packages.items():
        requirement = parse_requirement(f"{name}=={version}", place)
        _add(versions, canonicalize_name(requirement.name), _pinned(requirement, place), place)
    return Snapshot(versions=versions, notes=tuple(notes))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments and hashes, and with continued lines joined."""
    begun = ""
    for number, line in enumerate([*text.splitlines(), ""], 1):
        begun += _COMMENT.sub("", line).rstrip()
        if begun.endswith("\\"):
            begun = begun.removesuffix("\\") + " "
        elif begun:
            yield number, _HASH.sub("", begun).strip()
            begun = ""


def _pinned(requirement: Requirement, place: str) -> str:
    exact = re.fullmatch(r"===?([^,*]+)", str(requirement.specifier))
    if not exact:
        raise BadInput(
            f"{place}: {str(requirement)!r} is not one version. Give `pip freeze` output."
        )
    return str(parse_version(exact[1], place))


def _add(versions: dict[str, str], name: str, version: str, place: str) -> None:
    if Version(versions.setdefault(name, version)) != Version(version):
        raise BadInput(f"{place}: {name} is both {versions[name]} and {version}. Keep one.")
