"""Builds an environment and runs the probe in it, unless the journal has the answer."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from genai_compat import ownership
from genai_compat.bisecting.observations import (
    Observation,
    Status,
    Symptom,
    agreed,
    require_tested,
    symptom_of,
)
from genai_compat.bisecting.placement import CellAndRuntime
from genai_compat.bisecting.probes import Probe, last_words
from genai_compat.environments import processes
from genai_compat.environments.building import Environment, build
from genai_compat.environments.leases import key_of, lease
from genai_compat.environments.resolution import lock_of
from genai_compat.errors import CouldNotTest
from genai_compat.files import write_atomically
from genai_compat.matrix.locks import pins_in
from genai_compat.paths import cache_folder
from genai_compat.stages.failure import names_machine_trouble

log = logging.getLogger(__name__)

# How uv words a fault of the network.
_NETWORK_TROUBLE = re.compile(
    r"error sending request|Request failed|timed out|\((?:401|403|429|5\d\d) \w|Cannot list"
    r"|[Nn]etwork (?:connectivity|was disabled)"
)
_IMPORT = """\
import importlib.metadata, sys
paths = (file.parts for file in importlib.metadata.files(sys.argv[1]) if file.suffix == ".py")
modules = set(filter(str.isidentifier, (parts[0].removesuffix(".py") for parts in paths)))
for module in sorted(modules & {sys.argv[1].replace("-", "_")} or modules):
    __import__(module)
"""


class Journal:
    """What an unfinished search has seen, so that running it again repeats no probe."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: dict[str, Observation] = {}
        try:
            self._seen = msgspec.json.decode(path.read_bytes(), type=dict[str, Observation])
        except (FileNotFoundError, msgspec.DecodeError):
            ownership.make_way(path)

    def __len__(self) -> int:
        return len(self._seen)

    def recall(self, key: str, observe: Callable[[], Observation]) -> Observation:
        if key not in self._seen:
            self._seen[key] = observe()
            write_atomically(self._path, msgspec.json.encode(self._seen))
        return self._seen[key]

    def discard(self) -> None:
        self._seen.clear()
        self._path.unlink(missing_ok=True)


class Prober:
    def __init__(self, probe: Probe, repeat: int, journal: Journal) -> None:
        self.probe, self._repeat, self._journal = probe, repeat, journal

    def observe(self, prepare: Callable[[], CellAndRuntime], package: str = "") -> Observation:
        """A failure where `package` does not import is told apart from any other."""
        try:
            where = prepare()
            contents = [(spec.python, pins_in(lock_of(spec))) for spec in where.specs]
            environments = [build(spec) for spec in where.specs]
        except CouldNotTest as error:
            reason = " ".join(str(error).split())
            # Neither is the release's fault, so neither is a reason to skip it.
            if _NETWORK_TROUBLE.search(reason) or names_machine_trouble(reason):
                raise
            return Observation(problem=f"does not install: {reason}")
        run = partial(self._run, where, environments, package)
        keys = (key_of(contents, package, number) for number in range(self._repeat))
        return agreed([self._journal.recall(key, run) for key in keys])

    def verify(self, ends: dict[str, Callable[[], Observation]]) -> Symptom:
        """Takes the good end and then the bad one, each under its name."""
        seen = {}
        for name, observe in ends.items():
            log.info("Verifying %s", name)
            seen[name] = observe()
            with self._settling():
                require_tested(seen[name], name)
        (good_end, good), (bad_end, bad) = seen.items()
        with self._settling():
            return symptom_of(good, bad, good_end, bad_end)

    @contextmanager
    def _settling(self) -> Iterator[None]:
        """Whoever is told that an end is wrong will change something, and needs it probed anew."""
        try:
            yield
        except Exception:
            self._journal.discard()
            raise

    def _run(
        self, where: CellAndRuntime, environments: list[Environment], package: str
    ) -> Observation:
        seen = self.probe.run(where, environments[0])
        cell, last = environments[0], environments[-1]
        failed = seen.having(Status.FAILED)
        holder = last if package in last.packages else cell
        if package and failed and (error := _import_error(package, holder)):
            message = f"{package} does not import: {error}"
            marked = {
                test: replace(seen.of(test), way="no import", message=message) for test in failed
            }
            seen = replace(seen, findings=seen.findings | marked)
        packages = cell.packages
        if where.runtime:
            packages = packages | {f"{name} (runtime)": v for name, v in last.packages.items()}
        return replace(seen, packages=packages, python=where.cell.spec.python)


@contextmanager
def prober_for(probe: Probe, repeat: int, question: object, *, fresh: bool) -> Iterator[Prober]:
    """Only a search that is cut short keeps its journal: a verdict is never cached."""
    scripts = [word for word in probe.words if word.endswith((".py", ".sh"))]
    edited = [Path(each).stat().st_mtime_ns for each in scripts if os.access(each, os.F_OK)]
    key = key_of(question, probe, Path.cwd(), edited)
    journal = Journal(cache_folder() / "searches" / f"{key}.json")
    if fresh:
        journal.discard()
    if journal:
        log.info("Resuming after %d probes. --fresh starts again.", len(journal))
    try:
        with lease():
            yield Prober(probe, repeat, journal)
    except (KeyboardInterrupt, CouldNotTest, OSError):
        if journal:
            log.info("Run the same command again to resume.")
        raise
    journal.discard()


def _import_error(package: str, environment: Environment) -> str:
    command = [str(environment.python), "-P", "-c", _IMPORT, package]
    done = processes.capture(command, environment.variables())
    if done.returncode == 0:
        return ""
    return last_words(done.stderr) or f"exit status {done.returncode}"
