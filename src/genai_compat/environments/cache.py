"""The cache's size, and pruning it. Only what has one of our own names is ever removed."""

import logging
import os
import re
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct

from genai_compat.environments import leases
from genai_compat.environments.building import ENVIRONMENTS, MANIFEST
from genai_compat.environments.candidates import WHEELS
from genai_compat.environments.resolution import RESOLUTIONS
from genai_compat.errors import BadInput
from genai_compat.paths import cache_folder

log = logging.getLogger(__name__)

LIMIT_VARIABLE = "GENAI_COMPAT_CACHE_LIMIT"
DEFAULT_LIMIT = "40GB"
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_KINDS = {
    ENVIRONMENTS: f"{ENVIRONMENTS}/*",
    "artifacts": "artifacts/*/*",
    WHEELS: f"{WHEELS}/*",
    RESOLUTIONS: f"{RESOLUTIONS}/*",
}
_OUR_NAME = re.compile(r"(.+-)?[0-9a-f]{16,64}(\.tmp|\.txt)?")
# Measuring a full cache takes seconds, too long to spend on every run.
_SECONDS_BETWEEN_CHECKS = 6 * 3600


class Entry(Struct, frozen=True, kw_only=True):
    kind: str
    path: Path
    used: float
    whole: bool
    files: dict[int, int]
    """Sizes by inode, because entries share files by hard link."""


def parse_size(typed: str, place: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([kmgt]?)(b?)", typed.strip().lower())
    # A bare 20 is far more likely to mean gigabytes than bytes, so it is not guessed at.
    if not match or not (match[2] or match[3] or float(match[1]) == 0):
        raise BadInput(f"{place}: {typed!r} is not a size with a unit, such as 20GB or 500MB.")
    return int(float(match[1]) * _UNITS[match[2]])


def size_limit() -> int:
    return parse_size(os.environ.get(LIMIT_VARIABLE) or DEFAULT_LIMIT, LIMIT_VARIABLE)


def entries() -> list[Entry]:
    found = []
    sizes: dict[int, int] = {}
    for kind, pattern in _KINDS.items():
        for path in cache_folder().glob(pattern):
            if _OUR_NAME.fullmatch(path.name) and not path.is_symlink():
                # A running process may rename its draft at any moment.
                with suppress(FileNotFoundError):
                    found.append(_entry(kind, path, sizes))
    return found


def total_size(some: list[Entry]) -> int:
    return sum({inode: size for entry in some for inode, size in entry.files.items()}.values())


def prune(limit: int) -> list[Entry]:
    """Removes what killed runs left, then the least recently used until the rest fits the limit."""
    found = sorted(entries(), key=lambda entry: (entry.whole, entry.used))
    owners = Counter(inode for entry in found for inode in entry.files)
    size, removed = total_size(found), []
    with leases.gate():
        horizon = leases.oldest_start()
        for entry in found:
            if (size > limit or not entry.whole) and _remove(entry, horizon):
                removed.append(entry)
                owners.subtract(entry.files.keys())
                size -= sum(each for inode, each in entry.files.items() if not owners[inode])
        _remove_unlinked_blobs()
    return removed


def enforce_limit(limit: int) -> None:
    stamp = cache_folder() / leases.RUNS / "checked"
    if not stamp.exists():
        stamp.touch()
    elif time.time() - stamp.stat().st_mtime > _SECONDS_BETWEEN_CHECKS:
        stamp.touch()
        if removed := prune(limit):
            log.info("Pruned %d entries from %s.", len(removed), cache_folder())


def _entry(kind: str, path: Path, sizes: dict[int, int]) -> Entry:
    has_manifest = kind not in (WHEELS, RESOLUTIONS)
    whole = not has_manifest or ((path / MANIFEST).exists() and path.suffix != ".tmp")
    status = path.stat()
    files = _files(path, sizes) if path.is_dir() else {status.st_ino: status.st_size}
    return Entry(kind=kind, path=path, used=_used(path), whole=whole, files=files)


def _used(path: Path) -> float:
    return (path / MANIFEST if (path / MANIFEST).exists() else path).stat().st_mtime


def _files(folder: Path, sizes: dict[int, int]) -> dict[int, int]:
    """Nearly every file of an environment is a link to one in `sizes`, and is not asked again."""
    files, folders = {}, [str(folder)]
    while folders:
        with suppress(FileNotFoundError), os.scandir(folders.pop()) as children:
            for child in children:
                if child.is_dir(follow_symlinks=False):
                    folders.append(child.path)
                    continue
                if (inode := child.inode()) not in sizes:
                    sizes[inode] = child.stat(follow_symlinks=False).st_size
                files[inode] = sizes[inode]
    return files


def _remove(entry: Entry, horizon: float) -> bool:
    path = entry.path
    lock = path.with_name(f"{path.name.removesuffix('.tmp')}.lock")
    try:
        with FileLock(lock, timeout=0):
            # The time is read again, because a run may have started since the cache was measured.
            if _used(path) >= horizon:
                return False
            if path.is_dir():
                # First, so that a removal that is cut short leaves nothing that looks whole.
                (path / MANIFEST).unlink(missing_ok=True)
                shutil.rmtree(path)
            else:
                path.unlink()
    except (Timeout, FileNotFoundError):
        return False
    if horizon == leases.NEVER:
        lock.unlink(missing_ok=True)
    return True


def _remove_unlinked_blobs() -> None:
    for blob in cache_folder().glob("blobs/" + "[0-9a-f]" * 64):
        with suppress(FileNotFoundError):
            if blob.stat().st_nlink == 1:
                blob.unlink()
