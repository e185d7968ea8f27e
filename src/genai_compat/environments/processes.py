"""Starting processes that never outlive this one."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from genai_compat.errors import CouldNotTest

Command = Sequence[str | Path]
Output = IO[bytes] | IO[str] | int | None

_REAPER = Path(__file__).with_name("reaper.py")
_INTERRUPT_GRACE_SECONDS = 5


def run(
    command: Command,
    variables: Mapping[str, str],
    *,
    cwd: Path | None = None,
    stdout: Output = None,
    stderr: Output = None,
) -> int:
    try:
        child = subprocess.Popen(command, env=variables, cwd=cwd, stdout=stdout, stderr=stderr)
    except OSError as error:
        raise CouldNotTest(f"Cannot start {command[0]}: {error.strerror}.") from None
    # In a session of its own, the reaper survives a signal to the whole process group.
    reaper = subprocess.Popen(
        [sys.executable, "-P", _REAPER, str(child.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    # Leaving the block closes the reaper's input and waits until it has ended what is left.
    with child, reaper:
        try:
            return child.wait()
        except KeyboardInterrupt:
            # Ctrl-C reaches the child too. Give it time to save what it has finished.
            with suppress(subprocess.TimeoutExpired):
                child.wait(_INTERRUPT_GRACE_SECONDS)
            raise


def capture(command: Command, variables: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        status = run(command, variables, stdout=stdout, stderr=stderr)
        return subprocess.CompletedProcess(command, status, written(stdout), written(stderr))


def written(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
