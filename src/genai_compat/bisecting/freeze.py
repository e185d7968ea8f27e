"""Reads the output of `pip freeze`, or a lock, as tools and shells really write them."""

import re
from collections.abc import Iterator

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from genai_compat.errors import BadInput
from genai_compat.matrix.typed import parse_requirement

MAX_PACKAGES = 5000
# A lock with hashes takes a line for each wheel of each package.
MAX_LINES = 200_000
MAX_LINE_LENGTH = 2000
_COMMENT_OR_HASH = re.compile(r"(?:^|\s)(?:#.*|--hash[= ]\S+)")
_EDITABLE = re.compile(r"(?:-e|--editable)[\s=]*")
_LOCATION = re.compile(r"[\w+]+://|[./~]|[A-Za-z]:[/\\]|\S+\.whl$")
_EGG = re.compile(r"[#&]egg=([A-Za-z0-9][\w.-]*)")
# Above an editable folder, pip writes "# Editable install with no version control (name==1.0)".
_EDITABLE_COMMENT = re.compile(r"# Editable .*\(([A-Za-z0-9][\w.-]*)==")
_PIN = re.compile(r"([A-Za-z0-9][\w.-]*)===?(\d[\w.+~:-]*)")
_INDEX_OPTION = re.compile(
    r"-[if]|--(?:(?:extra-)?index-url|find-links|trusted-host|no-index|pre\b|(?:no|only)-binary)"
)
_PIP_FREEZE = "the output of `pip freeze`"
_CONDA_FREEZE = "the output of `pip list --format=freeze` in that environment"
# Other lists of packages: a line that gives one away, what it is, and what to give in its place.
_OTHER_FORMATS = (
    (r'Package +Version\b|\[\{"name":', "the output of `pip list`", _PIP_FREEZE),
    (r"# packages in environment at|# +\$ conda create|@EXPLICIT", "conda's list", _CONDA_FREEZE),
    (r"(?:channels|dependencies):", "a conda environment file", _CONDA_FREEZE),
    (r"version = 1$", "a uv.lock", "the output of `uv export --no-emit-project`"),
    (r"\[\[packages?\]\]|\[project\]", "a project's TOML file", _PIP_FREEZE),
)


class Link(Struct, frozen=True):
    """An editable, VCS or URL line."""

    location: str
    name: str = ""
    """Canonical. Empty where the file does not say."""


class Snapshot(Struct, frozen=True, kw_only=True):
    """The packages of one environment. Each is in one of the first three fields."""

    versions: dict[str, str]
    """By canonical name."""
    links: tuple[Link, ...] = ()
    irregular: dict[str, str] = {}
    """Versions that no index can have, such as Ubuntu's 1.1build1, by canonical name."""
    notes: tuple[str, ...] = ()


def parse_freeze(text: str, origin: str, python: str) -> Snapshot:
    _refuse_other_formats(text, origin)
    versions: dict[str, str] = {}
    links, irregular, notes = [], {}, []
    for place, line, above in _entries(text, origin):
        if _INDEX_OPTION.match(line):
            notes.append(f"{place} is ignored: uv's settings say where packages come from.")
        elif _EDITABLE.match(line) or _LOCATION.match(line):
            links.append(_link(line, above))
        elif line.startswith("-"):
            raise BadInput(f"{place}: {line.split()[0]} has no place here. Give {_PIP_FREEZE}.")
        elif (pin := _PIN.fullmatch(line)) and not _is_version(pin[2]):
            irregular[str(canonicalize_name(pin[1]))] = pin[2]
            notes.append(f"{place}: {pin[1]} is left out, because no index can have {pin[2]}.")
        elif applies(requirement := _requirement(line, place), python):
            if requirement.url:
                links.append(Link(requirement.url, canonicalize_name(requirement.name)))
            else:
                _add(versions, requirement, place)
    return Snapshot(versions=versions, links=tuple(links), irregular=irregular, notes=tuple(notes))


def applies(requirement: Requirement, python: str) -> bool:
    """On this machine, with that Python and no extra."""
    version = Version(python)
    facts = {
        "python_version": f"{version.major}.{version.minor}",
        "python_full_version": f"{version.major}.{version.minor}.{version.micro}",
    }
    return requirement.marker is None or requirement.marker.evaluate(facts)


def _refuse_other_formats(text: str, origin: str) -> None:
    for sign, what, wanted in _OTHER_FORMATS:
        if re.search(f"^(?:{sign})", text[:MAX_LINE_LENGTH], re.MULTILINE):
            raise BadInput(f"{origin} looks like {what}. Give {wanted}.")


def _entries(text: str, origin: str) -> Iterator[tuple[str, str, str]]:
    """Each entry without comments and hashes, between its place and the line above it."""
    lines = text.split("\n", MAX_LINES)
    if len(lines) > MAX_LINES:
        raise BadInput(f"{origin} has more than the limit of {MAX_LINES:,} lines.")
    begun, above, count = "", "", 0
    for number, line in enumerate([*lines, ""], 1):
        place = f"{origin}, line {number}"
        begun = (begun + _COMMENT_OR_HASH.sub("", line)).strip()
        if len(begun) > MAX_LINE_LENGTH:
            raise BadInput(f"{place} is longer than the limit of {MAX_LINE_LENGTH:,} characters.")
        if begun.endswith("\\"):
            begun = begun.removesuffix("\\").rstrip() + " "
        elif begun:
            if (count := count + 1) > MAX_PACKAGES:
                raise BadInput(f"{origin} lists more than the limit of {MAX_PACKAGES:,} packages.")
            yield place, begun, above
            begun = ""
        above = line[:MAX_LINE_LENGTH]


def _link(line: str, above: str) -> Link:
    location = line[found.end() :] if (found := _EDITABLE.match(line)) else line
    named = _EGG.search(line) or _EDITABLE_COMMENT.match(above)
    return Link(location, canonicalize_name(named[1]) if named else "")


def _requirement(line: str, place: str) -> Requirement:
    try:
        return parse_requirement(line, place)
    except BadInput as error:
        raise BadInput(f"{error} Give {_PIP_FREEZE}.") from None


def _is_version(text: str) -> bool:
    try:
        Version(text)
    except InvalidVersion:
        return False
    return True


def _add(versions: dict[str, str], requirement: Requirement, place: str) -> None:
    exact = str(requirement.specifier).lstrip("=")
    if not _is_version(exact):
        raise BadInput(f"{place}: {str(requirement)!r} is not one version. Give {_PIP_FREEZE}.")
    name, version = canonicalize_name(requirement.name), Version(exact)
    if Version(versions.setdefault(name, str(version))) != version:
        raise BadInput(f"{place}: {name} is both {versions[name]} and {version}. Keep one.")
