"""Tells a pruner which runs are alive, so that it spares what they use."""

import hashlib
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from genai_compat import ownership
from genai_compat.environments.size_limit import size_limit
from genai_compat.paths import cache_folder

RUNS = "runs"
NEVER = math.inf
_PREFIX = "run-"
_ALIVE = "alive.lock"
_BEGAN = "began"
_SCRATCH = "scratch"


def gate() -> FileLock:
    """Held while the cache is pruned, and for a moment by each run that starts."""
    (cache_folder() / RUNS).mkdir(parents=True, exist_ok=True)
    return FileLock(cache_folder() / RUNS / "genai-compat-gate.lock")


@contextmanager
def lease() -> Iterator[Path]:
    """Yields a scratch folder. Until the block ends, nothing used since it began is pruned."""
    # A mistyped limit is refused before the cache is filled, and not hours later.
    size_limit()
    with gate():
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=cache_folder() / RUNS))
        ownership.claim(folder)
        alive = FileLock(folder / _ALIVE, thread_local=False)
        alive.acquire()
        (folder / _BEGAN).touch()
    try:
        scratch = folder / _SCRATCH
        scratch.mkdir()
        yield scratch
    finally:
        alive.release()
        _clear_away(folder)


def oldest_start() -> float:
    """When the oldest live run began. Clears away what dead ones left. Hold the `gate()`."""
    starts = []
    for folder in (cache_folder() / RUNS).glob(f"{_PREFIX}*"):
        # A run that is ending removes its own folder.
        with suppress(FileNotFoundError):
            if ownership.is_ours(folder) or _is_unmarked_run(folder):
                if _is_alive(folder):
                    starts.append((folder / _BEGAN).stat().st_mtime)
                else:
                    _clear_away(folder)
    return min(starts, default=NEVER)


def key_of(*parts: object) -> str:
    """A name for a cache entry, from everything that decides its content."""
    return hashlib.sha256(msgspec.json.encode(parts, enc_hook=str)).hexdigest()[:16]


def _is_unmarked_run(folder: Path) -> bool:
    """As 0.1.0 made them: two empty files and the scratch folder."""
    return (
        not folder.is_symlink()
        and {path.name for path in folder.glob("*")} == {_ALIVE, _BEGAN, _SCRATCH}
        and not any((folder / name).stat().st_size for name in (_ALIVE, _BEGAN))
    )


def _is_alive(folder: Path) -> bool:
    try:
        with FileLock(folder / _ALIVE, timeout=0):
            return False
    except Timeout:
        return True


def _clear_away(folder: Path) -> None:
    # What cannot be removed now keeps its mark, and the next pruning tries again.
    with suppress(OSError):
        ownership.remove(folder)
