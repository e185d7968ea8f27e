"""A package's published releases, from the index that uv uses."""

import datetime
import os
from collections import defaultdict
from contextlib import suppress
from functools import cache
from urllib.parse import quote

import msgspec
from msgspec import Struct
from packaging.version import InvalidVersion, Version

from genai_compat.errors import BadInput, CouldNotTest, suggestion
from genai_compat.files import write_atomically
from genai_compat.matrix.typed import is_exact, means, newest
from genai_compat.paths import cache_folder

INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
_TIMEOUT_SECONDS = 60


class Release(Struct, frozen=True, kw_only=True):
    version: str
    """As published."""
    date: datetime.date | None
    """When its first wheel was uploaded. Some mirrors do not say."""
    yanked: bool = False

    @property
    def is_regular(self) -> bool:
        """Whether an installer would choose it without being told to."""
        return not self.yanked and not Version(self.version).is_prerelease


def default_index() -> str | None:
    return next(filter(None, map(os.environ.get, INDEX_VARIABLES)), None)


def releases(package: str) -> tuple[Release, ...]:
    """Every release that has a wheel, in the order of versions."""
    return _releases(package, default_index())


def require_dates(package: str) -> None:
    """To a resolver that is given a date, a release without one does not exist."""
    known = releases(package)
    if known and not any(release.date for release in known):
        raise CouldNotTest(
            f"The package index gives no upload times for {package}, and cells are resolved as of "
            "a date. Set UV_DEFAULT_INDEX to an index that gives them."
        )


def find_release(package: str, typed: Version) -> Release:
    """The release of that exact version; for 5.5, the newest regular patch."""
    if not is_exact(typed):
        return _look_up(package, typed)
    # A release's date never changes. Remembering it lets an ad hoc cell run again with no network.
    memo = cache_folder() / "releases" / f"{quote(package, safe='')}-{typed}.json"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(memo.read_bytes(), type=Release)
    release = _look_up(package, typed)
    # Whatever else has that name is not ours to replace.
    if not os.path.lexists(memo):
        write_atomically(memo, msgspec.json.encode(release))
    return release


def _look_up(package: str, typed: Version) -> Release:
    known = {release.version: release for release in releases(package)}
    found = newest(
        version
        for version, release in known.items()
        if means(typed, version) and (is_exact(typed) or release.is_regular)
    )
    if found is None:
        raise BadInput(f"{package} has no release {typed}.{suggestion(str(typed), known)}")
    return known[found]


@cache
def _releases(package: str, index: str | None) -> tuple[Release, ...]:
    # Imported here because it takes longer than all the rest of `genai-compat list`.
    import pypi_simple

    try:
        with pypi_simple.PyPISimple(index or pypi_simple.PYPI_SIMPLE_ENDPOINT) as client:
            page = client.get_project_page(package, timeout=_TIMEOUT_SECONDS)
    except pypi_simple.NoSuchProjectError:
        raise BadInput(f"The package index has no package named {package!r}.") from None
    except (OSError, ValueError, pypi_simple.UnsupportedRepoVersionError) as error:
        raise CouldNotTest(f"Cannot list the releases of {package}: {error}") from None
    wheels = defaultdict(list)
    for file in page.packages:
        if file.package_type == "wheel" and (version := _version(file.version)):
            wheels[version].append(file)
    return tuple(
        Release(
            version=str(version),
            date=min((file.upload_time.date() for file in files if file.upload_time), default=None),
            yanked=all(file.is_yanked for file in files),
        )
        for version, files in sorted(wheels.items())
    )


def _version(text: str | None) -> Version | None:
    try:
        return Version(text or "")
    except InvalidVersion:
        return None
