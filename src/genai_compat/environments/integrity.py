"""Finds out whether an environment still holds what was installed."""

import base64
import csv
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.utils import canonicalize_name

# Hashing the native libraries would take longer than installing them; their size must do.
_MAX_HASHED_BYTES = 2**20


def installed(site: Path) -> dict[str, str]:
    found = {canonicalize_name(each.name): each.version for each in distributions(path=[str(site)])}
    return dict(sorted(found.items()))


def fingerprint(site: Path) -> str:
    """Changes when a file is added, removed or edited. Cheap enough to take at every run."""
    lines = sorted(_describe(str(site)))
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()


def altered(site: Path) -> list[str]:
    """Distributions with a file that is not what their wheel recorded.

    uv installs by hard link, so editing a file in any environment also edits it in uv's cache,
    and the edit comes back with every later installation.
    """
    claims = defaultdict(list)
    for distribution in distributions(path=[str(site)]):
        name = canonicalize_name(distribution.name)
        for file, digest, size in _recorded(distribution):
            claims[file].append((name, digest, size))
    # Where two wheels carry the same file, either may have been installed last.
    return sorted(
        {
            owners[0][0]
            for file, owners in claims.items()
            if not any(_matches(site / file, digest, size) for _, digest, size in owners)
        }
    )


def _describe(folder: str) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                status = entry.stat(follow_symlinks=False)
                yield f"{entry.path} {status.st_size} {status.st_mtime_ns}"
            elif entry.name != "__pycache__":
                yield from _describe(entry.path)


def _recorded(distribution: Distribution) -> Iterator[tuple[str, str, int]]:
    for file, digest, size in filter(
        None, csv.reader((distribution.read_text("RECORD") or "").splitlines())
    ):
        if digest.startswith("sha256=") and size and not file.endswith(".pyc"):
            yield file, digest.removeprefix("sha256="), int(size)


def _matches(path: Path, digest: str, size: int) -> bool:
    try:
        if size > _MAX_HASHED_BYTES:
            return path.stat().st_size == size
        actual = hashlib.sha256(path.read_bytes()).digest()
    except FileNotFoundError:
        return False
    return digest.rstrip("=") in (base64.urlsafe_b64encode(actual).decode()[:-1], actual.hex())
