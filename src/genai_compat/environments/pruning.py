"""Removing the cache's least recently used entries."""

import logging
from collections import Counter
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from genai_compat import ownership
from genai_compat.environments import leases
from genai_compat.environments.entries import Entry, entries, last_use, total_size
from genai_compat.environments.size_limit import size_limit
from genai_compat.environments.survey import record_path, survey
from genai_compat.paths import cache_folder
from genai_compat.stages.store import ARTIFACTS, MANIFEST, SHARED

log = logging.getLogger(__name__)

_SHA256 = "[0-9a-f]" * 64


def prune(limit: int, spare_since: float = leases.NEVER) -> tuple[list[Entry], int]:
    """Removes what killed runs left, then the least recently used until the rest fits the limit.

    Returns what it removed, and the size of the rest.
    """
    found = sorted(entries(), key=lambda entry: (entry.whole, entry.used))
    owners = Counter(inode for entry in found for inode in entry.files)
    size, removed = total_size(found), []
    with leases.gate():
        horizon = min(leases.oldest_start(), spare_since)
        _unlink_old_blobs(found)
        for entry in found:
            if (size > limit or not entry.whole) and _remove(entry.path, horizon):
                removed.append(entry)
                owners.subtract(entry.files.keys())
                size -= sum(each for inode, each in entry.files.items() if not owners[inode])
        _remove_unused_shared_files()
    return removed, size


def keep_to_limit(spare_since: float = leases.NEVER) -> None:
    """Like `prune`, but a cache that fits its limit is not measured again in full."""
    limit, found = size_limit(), survey()
    if found.size() > limit:
        removed, size = prune(limit, spare_since)
        if size <= limit and not removed:
            # The record counts files that an environment has since lost.
            record_path().unlink(missing_ok=True)
    else:
        with leases.gate():
            horizon = min(leases.oldest_start(), spare_since)
            removed = [entry for entry in found.unfinished if _remove(entry.path, horizon)]
            _remove_unused_shared_files()
    if removed:
        log.info("Pruned %d entries from %s.", len(removed), cache_folder())


def _remove(path: Path, horizon: float) -> bool:
    lock = path.with_name(f"{path.name.removesuffix('.tmp')}.lock")
    try:
        with FileLock(lock, timeout=0):
            # The time is read again, because a run may have started since the cache was measured.
            if last_use(path) >= horizon:
                return False
            if path.is_dir():
                _remove_folder(path)
            else:
                path.unlink()
    except (Timeout, FileNotFoundError):
        return False
    if horizon == leases.NEVER:
        lock.unlink(missing_ok=True)
    return True


def _remove_folder(folder: Path) -> None:
    """A removal that is cut short leaves what is known to be ours, and does not look whole."""
    # A full disk has no room for a mark, and is when pruning is needed most.
    if not ownership.is_ours(folder):
        with suppress(OSError):
            ownership.claim(folder)
    (folder / MANIFEST).unlink(missing_ok=True)
    ownership.remove(folder)


def _unlink_old_blobs(found: list[Entry]) -> None:
    """0.1.0 linked each large file of an artifact into blobs/, where it would outlive it."""
    old = (each for each in found if each.kind == ARTIFACTS and not ownership.is_ours(each.path))
    owners = {inode: entry.path for entry in old for inode in entry.files}
    for blob in cache_folder().glob(f"blobs/{_SHA256}"):
        with suppress(FileNotFoundError):
            status = blob.lstat()
            if status.st_ino in owners and owners[status.st_ino].stat().st_dev == status.st_dev:
                blob.unlink()


def _remove_unused_shared_files() -> None:
    shared = cache_folder() / SHARED
    for file in shared.glob(_SHA256) if ownership.is_ours(shared) else ():
        with suppress(FileNotFoundError):
            if file.stat().st_nlink == 1:
                file.unlink()
