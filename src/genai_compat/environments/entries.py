"""What the cache holds. Nothing is an entry unless its content proves that we made it.

That proof is the mark of `ownership`. Wheels and locks need none, and what 0.1.0 made has none:
those are known by what they hold.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from genai_compat import ownership
from genai_compat.environments.building import ENVIRONMENTS, is_unmarked_environment
from genai_compat.environments.candidates import WHEELS, wheel_key
from genai_compat.environments.resolution import RESOLUTIONS, is_resolution
from genai_compat.errors import BadInput
from genai_compat.paths import cache_folder
from genai_compat.stages.store import ARTIFACTS, MANIFEST

_UNMARKED_ARTIFACT = re.compile(r"(?:answers|checkpoints|exports)/[0-9a-f]{24}")


class Entry(Struct, frozen=True, kw_only=True):
    kind: str
    path: Path
    used: float
    whole: bool
    files: dict[int, int]
    """Sizes by inode, because entries share files by hard link."""


def entries() -> list[Entry]:
    sizes: dict[int, int] = {}
    found = (entry_at(kind, path, sizes) for kind, home in homes() for path in home.iterdir())
    return list(filter(None, found))


def entry_at(kind: str, path: Path, sizes: dict[int, int]) -> Entry | None:
    """None for what is not ours. `sizes` keeps the sizes that have been asked for, by inode."""
    # A running process may rename its draft at any moment.
    with suppress(FileNotFoundError):
        if ownership.is_ours(path) or _is_ours_by_content(kind, path):
            return _entry(kind, path, sizes)
    return None


def homes() -> Iterator[tuple[str, Path]]:
    """The folders that entries lie in, each after the kind of its entries."""
    for kind in _PROOFS:
        pattern = f"{kind}/*" if kind == ARTIFACTS else kind
        yield from ((kind, path) for path in sorted(cache_folder().glob(pattern)) if path.is_dir())


def total_size(some: list[Entry]) -> int:
    return sum({inode: size for entry in some for inode, size in entry.files.items()}.values())


def last_use(path: Path) -> float:
    return (path / MANIFEST if (path / MANIFEST).exists() else path).stat().st_mtime


def _is_ours_by_content(kind: str, path: Path) -> bool:
    try:
        return not path.is_symlink() and _PROOFS[kind](path)
    except (OSError, ValueError, BadInput):
        return False


def _is_unmarked_artifact(folder: Path) -> bool:
    """Its manifest lists just the files that it holds: small ones by hash, large ones by size."""
    if not _UNMARKED_ARTIFACT.fullmatch(f"{folder.parent.name}/{folder.name}"):
        return False
    seals = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, str])
    files = {path for path in folder.rglob("*") if not path.is_dir()} - {folder / MANIFEST}
    return (
        bool(files)
        and files == {folder / name for name in seals}
        and all(_is_seal(seal, (folder / name).stat().st_size) for name, seal in seals.items())
    )


def _is_seal(seal: str, size: int) -> bool:
    return seal == str(size) if size >= 2**20 else bool(re.fullmatch("[0-9a-f]{64}", seal))


def _is_stored_wheel(folder: Path) -> bool:
    files = list(folder.iterdir())
    return len(files) == 1 and files[0].is_file() and wheel_key(files[0]) == folder.name


_PROOFS: dict[str, Callable[[Path], bool]] = {
    ENVIRONMENTS: is_unmarked_environment,
    ARTIFACTS: _is_unmarked_artifact,
    WHEELS: _is_stored_wheel,
    RESOLUTIONS: is_resolution,
}


def _entry(kind: str, path: Path, sizes: dict[int, int]) -> Entry:
    whole = kind in (WHEELS, RESOLUTIONS) or (path / MANIFEST).exists()
    status = path.stat()
    files = _files(path, sizes) if path.is_dir() else {status.st_ino: status.st_size}
    return Entry(kind=kind, path=path, used=last_use(path), whole=whole, files=files)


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
