"""How many test processes one cell gets."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from genai_compat.environments.leases import RUNS
from genai_compat.paths import cache_folder

# A test process with its three children, each of which may hold a trained model.
_BYTES_EACH = 5 * 10**9
# Each further one imports torch twice and collects the whole suite.
_MOST = 4
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@contextmanager
def claimed_workers(cells_at_once: int) -> Iterator[int]:
    """Only one command at a time gets several, since `nox -j` starts many in the same moment."""
    lock = FileLock(cache_folder() / RUNS / "genai-compat-workers.lock", timeout=0)
    with ExitStack() as held:
        count = 1
        with suppress(Timeout):
            held.enter_context(lock)
            count = possible_workers(cells_at_once)
        yield count


def possible_workers(cells_at_once: int) -> int:
    return workers_for(cells_at_once, cores(), _free_bytes())


def workers_for(cells_at_once: int, cores: int, free_bytes: int) -> int:
    """A tiny model keeps one core busy, so there is one for each core, within the memory."""
    return max(1, min(_MOST, min(cores, free_bytes // _BYTES_EACH) // cells_at_once))


def cores() -> int:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    return len(allowed) if allowed else os.cpu_count() or 1


def _free_bytes() -> int:
    """A container sees the memory of its whole host, and has a limit of its own."""
    free: int = psutil.virtual_memory().available
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(free, int(limit)) if limit.isdigit() else free
