"""Tells a pruner which runs are alive, so that it spares what they use."""

import hashlib
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from genai_compat.paths import cache_folder

RUNS = "runs"
NEVER = math.inf
_PREFIX = "run-"
_ALIVE = "alive.lock"
_BEGAN = "began"


def gate() -> FileLock:
    """Held while the cache is pruned, and for a moment by each run that starts."""
    (cache_folder() / RUNS).mkdir(parents=True, exist_ok=True)
    return FileLock(cache_folder() / RUNS / "gate.lock")


@contextmanager
def lease() -> Iterator[Path]:
    """Yields a scratch folder. Until the block ends, nothing used since it began is pruned."""
    with gate():
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=cache_folder() / RUNS))
        alive = FileLock(folder / _ALIVE, thread_local=False)
        alive.acquire()
        (folder / _BEGAN).touch()
    try:
        scratch = folder / "scratch"
        scratch.mkdir()
        yield scratch
    finally:
        alive.release()
        shutil.rmtree(folder, ignore_errors=True)


def oldest_start() -> float:
    """When the oldest live run began. Clears away what dead ones left. Hold the `gate()`."""
    starts = []
    for began in (cache_folder() / RUNS).glob(f"{_PREFIX}*/{_BEGAN}"):
        # A run that is ending removes its own folder.
        with suppress(FileNotFoundError):
            start = began.stat().st_mtime
            try:
                with FileLock(began.with_name(_ALIVE), timeout=0):
                    pass
            except Timeout:
                starts.append(start)
            else:
                shutil.rmtree(began.parent, ignore_errors=True)
    return min(starts, default=NEVER)


def key_of(*parts: object) -> str:
    """A name for a cache entry, from everything that decides its content."""
    return hashlib.sha256(msgspec.json.encode(parts, enc_hook=str)).hexdigest()[:16]
