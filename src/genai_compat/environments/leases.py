"""Tells a pruner which runs are alive, so that it spares what they use."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock

from genai_compat.paths import cache_folder

RUNS = "runs"
RUN_PREFIX = "run-"
ALIVE = "alive.lock"


def gate() -> FileLock:
    """Held while the cache is pruned, and for a moment by each run that starts."""
    (cache_folder() / RUNS).mkdir(parents=True, exist_ok=True)
    return FileLock(cache_folder() / RUNS / "gate.lock")


@contextmanager
def lease() -> Iterator[Path]:
    """Yields a scratch folder. Until the block ends, nothing used since it began is pruned."""
    with gate():
        folder = Path(tempfile.mkdtemp(prefix=RUN_PREFIX, dir=cache_folder() / RUNS))
        alive = FileLock(folder / ALIVE, thread_local=False)
        alive.acquire()
        (folder / "began").touch()
    try:
        scratch = folder / "scratch"
        scratch.mkdir()
        yield scratch
    finally:
        alive.release()
        shutil.rmtree(folder, ignore_errors=True)


def key_of(*parts: object) -> str:
    """A name for a cache entry, from everything that decides its content."""
    return hashlib.sha256(msgspec.json.encode(parts, enc_hook=str)).hexdigest()[:16]
