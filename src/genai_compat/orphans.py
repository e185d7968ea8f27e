"""No process that we start outlives us, and nor do its temporary files.

Each has a reaper: this file, run as a script, which waits for its standard input to close. The
system closes that pipe however we die, so not even SIGKILL leaves an orphan.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_SCRIPT = str(Path(__file__).resolve())
_POLL_SECONDS = 1
_GRACE_SECONDS = 5


@contextmanager
def reaped(pid: int, scratch: str = "") -> Iterator[None]:
    """When the block ends, or we die: ends the process and its descendants, removes `scratch`."""
    # In a session of its own, the reaper survives a signal to the whole process group.
    with subprocess.Popen(
        [sys.executable, "-P", _SCRIPT, str(pid), scratch],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    ):
        yield


def exit_with_parent(status: int) -> None:
    """For a process whose parent is not ours, and so has given it no reaper."""

    def wait(parent: psutil.Process) -> None:
        parent.wait()
        os._exit(status)

    threading.Thread(target=wait, args=[psutil.Process(os.getppid())], daemon=True).start()


def _reap(pid: int, scratch: str) -> None:
    # Whoever stops a whole tree of processes must not stop its clean-up.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    family = _family_at_end_of_input(pid)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.Error):
                end(process)
        family = _survivors(family)
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)


def _family_at_end_of_input(pid: int) -> set[psutil.Process]:
    """Descendants are noted all along, because they cannot be found once their parent has died."""
    reader = threading.Thread(target=sys.stdin.read)
    reader.start()
    try:
        root = psutil.Process(pid)
    except psutil.NoSuchProcess:
        reader.join()
        return set()
    family = {root}
    while True:
        is_last = not reader.is_alive()
        with suppress(psutil.Error):
            family.update(root.children(recursive=True))
        family = set(filter(_needs_ending, family))
        if is_last:
            return family
        reader.join(_POLL_SECONDS)


def _survivors(family: set[psutil.Process]) -> set[psutil.Process]:
    # Not `psutil.wait_procs`: it would wait for zombies, which only their parent can clear away.
    deadline = time.monotonic() + _GRACE_SECONDS
    while (family := set(filter(_needs_ending, family))) and time.monotonic() < deadline:
        time.sleep(0.01)
    return family


def _needs_ending(process: psutil.Process) -> bool:
    """Another reaper ends by itself, once it has removed its own scratch folder."""
    try:
        is_alive = process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return is_alive and _SCRIPT not in process.cmdline()[2:3]
    except psutil.Error:
        return False


if __name__ == "__main__":
    _reap(int(sys.argv[1]), sys.argv[2])
