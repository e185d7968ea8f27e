"""Versions and requirements as people type them."""

import re
from collections.abc import Iterable

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from genai_compat.errors import BadInput

OLDEST_PYTHON = Version("3.11")


def parse_version(typed: str, place: str) -> Version:
    try:
        return Version(typed)
    except InvalidVersion:
        raise BadInput(f"{place}: {typed!r} is not a version, such as 5.5.0.") from None


def is_exact(version: Version) -> bool:
    return len(version.release) >= 3 or version.is_prerelease


def exact_version(typed: str, place: str) -> str:
    version = parse_version(typed, place)
    if not is_exact(version):
        raise BadInput(f"{place}: {typed!r} is not one release. Write it in full: '{version}.0'.")
    return str(version)


def genai_version(typed: str, place: str) -> str:
    """GenAI publishes four parts, and people leave out the last."""
    version = Version(exact_version(typed, place))
    return f"{version}.0" if str(version).count(".") == 2 and not version.pre else str(version)


def python_version(typed: str, place: str) -> str:
    version = typed.strip()
    if not re.fullmatch(r"3\.[0-9]+(\.[0-9]+)?", version) or Version(version) < OLDEST_PYTHON:
        raise BadInput(f"{place}: {typed!r} is not a Python version from {OLDEST_PYTHON} on.")
    return version


def parse_requirement(typed: str, place: str) -> Requirement:
    try:
        # A line break would start a new line, and so an option, in a requirements file.
        requirement = Requirement(" ".join(typed.split()))
        # A marker may parse and still mean nothing.
        if requirement.marker:
            requirement.marker.evaluate()
    except (UndefinedComparison, UndefinedEnvironmentName):
        raise BadInput(f"{place}: the marker of {typed!r} cannot be evaluated.") from None
    except InvalidRequirement as error:
        reason = str(error).splitlines()[0]
        raise BadInput(f"{place}: {typed!r} is not a requirement: {reason}.") from None
    return requirement


def means(typed: Version, version: str) -> bool:
    """Whether someone who typed the one could mean the other. 5.1 never means 5.10."""
    if is_exact(typed):
        return typed == Version(version)
    return Version(version).release[: len(typed.release)] == typed.release


def newest(versions: Iterable[str]) -> str | None:
    return max(versions, key=Version, default=None)
