"""The two kinds of probe: the user's own command, and a selection of tests."""

import os
import re
import signal
import tempfile
from pathlib import Path
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from genai_compat.bisecting.observations import Observation, finding_of
from genai_compat.bisecting.placement import CellAndRuntime
from genai_compat.environments import processes
from genai_compat.environments.building import Environment
from genai_compat.environments.leases import lease
from genai_compat.errors import CouldNotTest, ExitStatus
from genai_compat.redaction import redact
from genai_compat.results.crashes import is_windows_crash
from genai_compat.results.format import Outcome, Record
from genai_compat.results.verdict import could_not_test
from genai_compat.running.suite import RunPlan, run_suite

COMMAND = "the command"
CANNOT_BE_TESTED = 125
# A shell exits with this plus the signal that ended the program.
_SIGNALLED = 128
_UNTESTED = {
    CANNOT_BE_TESTED: "the command exits with 125",
    126: "the shell cannot run the command",
    127: "the shell does not find the command",
    _SIGNALLED + 9: "the command was killed, perhaps for lack of memory",
}
_INTERRUPTED = {_SIGNALLED + signal.SIGINT, _SIGNALLED + signal.SIGTERM}
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)(?::|$)")
_TAIL_BYTES = 16_000


class CommandProbe(Struct, frozen=True):
    command: str

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\s'\"]+", self.command)

    def run(self, where: CellAndRuntime, environment: Environment) -> Observation:
        with lease() as scratch, tempfile.TemporaryFile() as output:
            shell, variables = _script(self.command, scratch), environment.variables()
            status = processes.run(shell, variables, stdout=output, stderr=output)
            said = last_words(_tail(output))
        status = _SIGNALLED - status if status < 0 else status
        if status in _INTERRUPTED:
            raise CouldNotTest("The command was interrupted.")
        if status in _UNTESTED:
            return Observation(problem=": ".join(filter(None, [_UNTESTED[status], said])))
        found = finding_of(Record(id=COMMAND, outcome=_outcome(status, said), message=said))
        if status:
            message = f"{found.message} (exit status {status})"
            found = replace(found, way=f"{found.way} {status}", message=message)
        return Observation(findings={COMMAND: found})


class SuiteProbe(Struct, frozen=True):
    settings: RunPlan

    @property
    def words(self) -> list[str]:
        return [word.partition("::")[0] for word in self.settings.pytest_arguments]

    def run(self, where: CellAndRuntime, environment: Environment) -> Observation:
        with lease() as scratch, tempfile.TemporaryFile() as output:
            run = run_suite(where.cell, where.runtime, replace(self.settings, out=scratch), output)
            said = _tail(output).strip()
        if run.status is ExitStatus.BAD_USAGE:
            return Observation(problem=f"pytest refuses its arguments: {said}", bad_usage=True)
        if run.result is None:
            return Observation(problem=f"{run.problem} {last_words(said)}")
        for test in filter(could_not_test, run.result.tests):
            raise CouldNotTest(f"{test.id}: {test.message}")
        return Observation(
            findings={test.id: finding_of(test) for test in run.result.tests},
            problem=" ".join(run.result.problems) or run.problem,
        )


Probe = CommandProbe | SuiteProbe


def last_words(output: str) -> str:
    """The last exception in a program's output, or else its last line."""
    lines = [line.strip() for line in redact(output).splitlines() if line.strip()]
    return next(filter(_EXCEPTION.match, reversed(lines)), "".join(lines[-1:]))


def _script(command: str, folder: Path) -> processes.Command:
    """In a file, the command needs no quoting for the shell that runs it."""
    windows = os.name == "nt"
    script = folder / ("probe.cmd" if windows else "probe.sh")
    script.write_bytes(os.fsencode("@" * windows + command))
    return [script] if windows else ["/bin/sh", script]


def _tail(output: IO[bytes]) -> str:
    start = output.seek(max(output.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    text = output.read().decode(errors="replace")
    # Half a line may hold half a credential, which would not be recognised.
    return redact(text.partition("\n")[2] if start else text)


def _outcome(status: int, said: str) -> Outcome:
    if status == 0:
        return Outcome.PASS
    if status - _SIGNALLED in set(signal.Signals) or is_windows_crash(status):
        return Outcome.CRASH
    return Outcome.MISMATCH if said.startswith("AssertionError") else Outcome.ERROR
