"""Runs a command, and reports its time, the peak memory of all its processes, and its use of torch.

Usage, on Linux: python benchmarks/footprint.py genai-compat run
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 1


def main(command: list[str]) -> int:
    began, peak, loads_torch = time.perf_counter(), 0, False
    child = subprocess.Popen(command, stdout=sys.stderr)
    root = psutil.Process(child.pid)
    while child.poll() is None:
        memory = 0
        # A process may end while it is looked at.
        with suppress(psutil.Error, OSError):
            for process in (root, *root.children(recursive=True)):
                # Pages that processes share are divided among them.
                memory += process.memory_full_info().pss
                loads_torch |= b"libtorch" in Path(f"/proc/{process.pid}/maps").read_bytes()
        peak = max(peak, memory)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SAMPLE_SECONDS)
    seconds = time.perf_counter() - began
    print(f"{seconds:.1f} s, peak {peak / 1e9:.2f} GB, torch loaded: {loads_torch}")
    return child.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
