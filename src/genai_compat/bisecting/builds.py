"""What a bisection walks through: published releases, or a folder of wheels."""

import datetime
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from genai_compat.environments.candidates import find_candidate, suits
from genai_compat.errors import BadInput, suggestion
from genai_compat.matrix.releases import releases
from genai_compat.matrix.spec import Spec
from genai_compat.matrix.typed import is_exact, means, newest

log = logging.getLogger(__name__)


class Build(Struct, frozen=True, kw_only=True):
    version: str
    date: datetime.date | None = None
    yanked: bool = False
    wheels: tuple[Path, ...] = ()
    """Its own wheel and those that were built with it. None for a published release."""


def published(package: str) -> list[Build]:
    return [Build(version=r.version, date=r.date, yanked=r.yanked) for r in releases(package)]


def in_folder(package: str, folder: Path, python: str) -> list[Build]:
    wheels = [wheel for wheel in sorted(folder.absolute().rglob("*.whl")) if suits(wheel, python)]
    own: dict[Version, Path] = {}
    for wheel in wheels:
        name, version, *_ = parse_wheel_filename(wheel.name)
        if name == package and own.setdefault(version, wheel) != wheel:
            raise BadInput(f"{own[version]} and {wheel} have the same version. Keep one.")
    if not own:
        raise BadInput(
            f"{folder} holds no wheel of {package} for Python {python} on this platform."
        )
    return [
        Build(version=str(version), wheels=(wheel, *_built_with(wheel, wheels)))
        for version, wheel in sorted(own.items())
    ]


def of_checkout(package: str, clone: Path, spec: Spec) -> Build:
    built = find_candidate(str(clone), spec)
    if package not in built.versions:
        raise BadInput(f"{clone} builds {', '.join(built.versions)}, not {package}.")
    urls = (Requirement(line).url or "" for line in built.requirements)
    wheels = tuple(Path(url2pathname(urlsplit(url).path)) for url in urls)
    return Build(version=built.versions[package], wheels=wheels)


def find_build(package: str, typed: Version, builds: Sequence[Build]) -> Build:
    known = {build.version: build for build in builds}
    if str(typed) in known:
        return known[str(typed)]
    meant = [build for build in builds if means(typed, build.version)]
    regular = [build for build in meant if not (build.yanked or _is_early(build))]
    found = newest(build.version for build in regular or meant)
    if found is None:
        raise BadInput(f"{package} has no wheel of {typed}.{suggestion(str(typed), known)}")
    if not is_exact(typed):
        log.info("%s %s means %s", package, typed, found)
    return known[found]


def between(
    builds: Sequence[Build], good: Build, bad: Build, *, pre: bool = False, yanked: bool = False
) -> list[Build]:
    """From the older end to the newer."""
    if good == bad:
        raise BadInput(f"--good and --bad are both {good.version}. Give two releases.")
    first, last = sorted(map(builds.index, (good, bad)))
    inner = [
        build
        for build in builds[first + 1 : last]
        if (pre or not _is_early(build)) and (yanked or not build.yanked)
    ]
    return [builds[first], *inner, builds[last]]


def _is_early(build: Build) -> bool:
    """A folder is searched for the sake of its pre-releases, so none of them is left out."""
    return Version(build.version).is_prerelease and not build.wheels


def _built_with(wheel: Path, wheels: Sequence[Path]) -> Iterator[Path]:
    """The other packages in a folder of one build; else those with the same .dev number."""
    name, version, *_ = parse_wheel_filename(wheel.name)
    beside = {
        each: parse_wheel_filename(each.name) for each in wheels if each.parent == wheel.parent
    }
    alone = [parts[0] for parts in beside.values()].count(name) == 1
    for other, (its_name, its_version, *_) in beside.items():
        if its_name != name and (alone or (version.dev and its_version.dev == version.dev)):
            yield other
