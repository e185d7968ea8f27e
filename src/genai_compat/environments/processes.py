"""Starting processes that never outlive this one."""

import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from genai_compat.errors import CouldNotTest
from genai_compat.orphans import reaped

Command = Sequence[str | Path]
Output = IO[bytes] | IO[str] | int | None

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
    with child, reaped(child.pid):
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
