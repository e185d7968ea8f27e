"""The artifact store: folders that are whole or absent, made once however many runs want them."""

import errno
import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec import Struct

from genai_compat import ownership

ARTIFACTS = "artifacts"
SHARED = "shared"
MANIFEST = "manifest.json"
# In each folder's name, so that releases which share a cache do not replace each other's artifacts.
_FORMAT = 2
# Smaller files are hashed at each use. Larger ones are shared, and hashed only after a change.
_LARGE = 2**20


class _Stamp(Struct, frozen=True):
    """What the file system says of a file. Writing to the file changes it."""

    size: int
    inode: int
    modified: int
    changed: int


class _Seal(Struct, frozen=True):
    sha256: str
    stamp: _Stamp


class Store:
    def __init__(self, cache: Path) -> None:
        self._artifacts, self._shared = cache / ARTIFACTS, cache / SHARED

    def obtain(self, kind: str, key: str, make: Callable[[Path], object]) -> Path:
        """The folder stored under the key. If it is missing or damaged, `make` fills a new one."""
        folder = self._artifacts / kind / f"v{_FORMAT}-{key}"
        lock = FileLock(f"{folder}.lock")
        if _is_whole(folder, lock):
            return folder
        folder.parent.mkdir(parents=True, exist_ok=True)
        with lock:
            if not _is_whole(folder, lock):
                self._create(folder, make)
        return folder

    def artifact_with(self, path: Path) -> Path | None:
        """The artifact that is this path, or holds it."""
        folders = (each for each in (path, *path.parents) if each.parent.parent == self._artifacts)
        return None if ".." in path.parts else next(folders, None)

    def _create(self, folder: Path, make: Callable[[Path], object]) -> None:
        draft = Path(f"{folder}.tmp")
        ownership.make_way(folder)
        ownership.start_afresh(draft)
        try:
            # One level down, where `make` cannot disturb the draft's mark.
            content = draft / "content"
            content.mkdir()
            make(content)
            # A native library may ignore a failed write, and its cut file would be sealed as whole.
            if shutil.disk_usage(content).free < _LARGE:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(draft))
            self._seal(content)
            ownership.claim(content, folder.name)
            content.rename(folder)
        finally:
            with suppress(OSError):
                ownership.remove(draft)

    def _seal(self, content: Path) -> None:
        # `make` may have copied these along from another artifact.
        for name in (MANIFEST, ownership.MARK):
            (content / name).unlink(missing_ok=True)
        hashes = {path: _sha256(path) for path in sorted(content.rglob("*")) if path.is_file()}
        for path, sha256 in hashes.items():
            if path.stat().st_size >= _LARGE:
                # Sharing only saves space: without hard links, or in a race, the file stays a copy.
                with suppress(OSError):
                    self._share(path, sha256)
        seals = {
            path.relative_to(content).as_posix(): _Seal(sha256, _stamp(path))
            for path, sha256 in hashes.items()
        }
        (content / MANIFEST).write_bytes(msgspec.json.encode(seals))

    def _share(self, path: Path, sha256: str) -> None:
        """Keeps one copy of weights that many cells export alike."""
        self._shared.mkdir(exist_ok=True)
        if not any(self._shared.iterdir()):
            ownership.claim(self._shared)
        if not ownership.is_ours(self._shared):
            return
        shared, link = self._shared / sha256, path.with_name(f"{path.name}.link")
        if shared.exists() and _sha256(shared) == sha256:
            link.hardlink_to(shared)
            link.replace(path)
        else:
            shared.unlink(missing_ok=True)
            shared.hardlink_to(path)


def hashes(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file of an artifact, as checked when it was obtained."""
    seals = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, _Seal])
    return {name: seal.sha256 for name, seal in seals.items()}


def _is_whole(folder: Path, lock: FileLock) -> bool:
    manifest = folder / MANIFEST
    try:
        checked = manifest.stat().st_mtime_ns
        old = msgspec.json.decode(manifest.read_bytes(), type=dict[str, _Seal])
        new = {name: _present_seal(folder / name, seal, checked) for name, seal in old.items()}
    except (OSError, ValueError):
        return False
    if not old or any(new[name].sha256 != seal.sha256 for name, seal in old.items()):
        return False
    # A read-only cache serves all the same.
    with suppress(OSError):
        if new != old:
            with lock:
                manifest.write_bytes(msgspec.json.encode(new))
        # Pruning goes by this time, too.
        os.utime(manifest)
    return True


def _present_seal(path: Path, seal: _Seal, checked: int) -> _Seal:
    stamp = _stamp(path)
    # File times move in ticks. A write in the tick of the last check leaves the stamp as it was.
    if stamp.size >= _LARGE and stamp == seal.stamp and stamp.changed < checked:
        return seal
    return _Seal(_sha256(path), stamp)


def _stamp(path: Path) -> _Stamp:
    status = path.stat()
    return _Stamp(status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
