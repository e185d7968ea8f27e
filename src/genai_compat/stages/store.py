"""The artifact store: folders that are whole or absent, made once however many runs want them."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

MANIFEST = "manifest.json"
# Smaller files are checked by content at each use; larger ones by size, and are shared.
_LARGE = 2**20


class Store:
    def __init__(self, cache: Path) -> None:
        self._artifacts, self._blobs = cache / "artifacts", cache / "blobs"

    def obtain(self, kind: str, key: str, make: Callable[[Path], object]) -> Path:
        """The folder stored under the key. If it is missing or damaged, `make` fills a new one."""
        folder = self._artifacts / kind / key
        if _is_whole(folder):
            return folder
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):
                self._create(folder, make)
        return folder

    def _create(self, folder: Path, make: Callable[[Path], object]) -> None:
        draft = folder.with_suffix(".tmp")
        for leftover in (folder, draft):
            shutil.rmtree(leftover, ignore_errors=True)
        draft.mkdir()
        try:
            make(draft)
            # A native library may ignore a failed write, and its cut file would be sealed as whole.
            if shutil.disk_usage(draft).free < _LARGE:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(draft))
            # One that was copied along from another artifact would never match its own seal.
            (draft / MANIFEST).unlink(missing_ok=True)
            files = sorted(path for path in draft.rglob("*") if path.is_file())
            for path in files:
                self._share(path)
            seals = {path.relative_to(draft).as_posix(): _seal(path) for path in files}
            (draft / MANIFEST).write_text(json.dumps(seals))
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _share(self, path: Path) -> None:
        """Keep one copy of weights that many cells export alike."""
        if path.stat().st_size < _LARGE:
            return
        self._blobs.mkdir(exist_ok=True)
        content = _sha256(path)
        blob, link = self._blobs / content, path.with_name(f"{path.name}.link")
        # Sharing only saves space: without hard links, or in a race, the file stays a copy.
        with suppress(OSError):
            if blob.exists() and _sha256(blob) == content:
                link.hardlink_to(blob)
                link.replace(path)
            else:
                blob.unlink(missing_ok=True)
                blob.hardlink_to(path)


def _is_whole(folder: Path) -> bool:
    try:
        seals = json.loads((folder / MANIFEST).read_bytes())
        whole = bool(seals) and all(_seal(folder / name) == seal for name, seal in seals.items())
    except (OSError, ValueError, AttributeError):
        return False
    # Pruning goes by this time. A read-only cache serves all the same.
    with suppress(OSError):
        os.utime(folder / MANIFEST)
    return whole


def _seal(path: Path) -> str:
    size = path.stat().st_size
    return _sha256(path) if size < _LARGE else str(size)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
