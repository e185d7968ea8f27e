"""A script that ends a process and its descendants once its own standard input closes.

The system closes that pipe however the starter dies, so not even SIGKILL leaves an orphan.
"""

import sys
import threading
from contextlib import suppress

import psutil

_POLL_SECONDS = 1
_GRACE_SECONDS = 5


def _family(root: psutil.Process) -> set[psutil.Process]:
    try:
        return {root, *root.children(recursive=True)}
    except psutil.Error:
        return set()


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _reap(root: psutil.Process) -> None:
    reader = threading.Thread(target=sys.stdin.read)
    reader.start()
    # Descendants are remembered, because they can no longer be found once the root has died.
    family = _family(root)
    while reader.is_alive():
        reader.join(_POLL_SECONDS)
        family = set(filter(_alive, family | _family(root)))
    for end in (psutil.Process.terminate, psutil.Process.kill):
        family = set(filter(_alive, family))
        for process in family:
            with suppress(psutil.Error):
                end(process)
        psutil.wait_procs(family, timeout=_GRACE_SECONDS)


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        _reap(psutil.Process(int(sys.argv[1])))
