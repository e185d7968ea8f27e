"""One search in one cell, on one runtime."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from itertools import count, cycle
from pathlib import Path
from typing import Any

import msgspec
from hypothesis.configuration import set_hypothesis_home_dir

from genai_compat.environments.building import build
from genai_compat.errors import CouldNotTest
from genai_compat.explore.search import Search
from genai_compat.explore.spaces import SPACE_OF, SPACES
from genai_compat.explore.verdict import Verdict
from genai_compat.matrix.cells import Cell, Runtime
from genai_compat.pipelines.searching import BaseCase
from genai_compat.results.format import Stage
from genai_compat.running.invocation import write_shim
from genai_compat.stages.calls import call
from genai_compat.stages.child import Child
from genai_compat.stages.failure import StageFailure

log = logging.getLogger(__name__)

# The examiner has shorter limits of its own, so this only ends a hang of the examiner itself.
_TIMEOUT = 3600


@dataclass(frozen=True, kw_only=True)
class Plan:
    suites: Sequence[str]
    seconds: float
    seed: int
    device: str
    ov_config: dict[str, Any]


@dataclass(frozen=True)
class Expedition:
    cell: Cell
    runtime: Runtime | None
    search: Search
    seconds: float
    obstacles: dict[str, str]
    """Why some models could not be searched."""
    problem: str
    """Why the search ended early. What it had found by then stands."""

    @property
    def name(self) -> str:
        return self.cell.name + (f" on GenAI {self.runtime.name}" if self.runtime else "")


def explore(
    cell: Cell,
    runtime: Runtime | None,
    plan: Plan,
    scratch: Path,
    on_new: Callable[[Search], object],
) -> Expedition:
    set_hypothesis_home_dir(scratch / "hypothesis")
    inside, python = build(cell.spec), str(build(runtime.spec).python) if runtime else None
    # On a tiny model, torch's threads only wait for each other.
    variables = {"PYTHONPATH": str(write_shim(scratch)), "OMP_NUM_THREADS": "1"}
    how = (python, plan.device, plan.ov_config, cell.spec.ignore_caps)
    examiner = call(_examiner, *how).kept("examiner")
    with closing(Child(str(inside.python), variables, inside.variables())) as child:

        def ask(method: str, case: BaseCase, *more: object) -> Any:
            request = call(_ask, examiner, method, [msgspec.to_builtins(case), *more])
            try:
                return child.make(request, Stage.INSTALL, _TIMEOUT)
            except StageFailure as failure:
                raise CouldNotTest(f"The search stopped at {case!r}: {failure}") from None

        def examine(case: BaseCase, is_new: bool) -> Verdict[Any]:
            kind: Any = Verdict
            verdict: Verdict[Any] = msgspec.convert(ask("examine", case, is_new), kind[type(case)])
            return verdict

        log.info("Preparing the models in %s", cell.name)
        plain_cases = [each for suite in plan.suites for each in SPACES[suite].plain_cases]
        found = [(each, ask("obstacle", each)) for each in plain_cases]
        search = Search(examine, on_new)
        log.info("Searching for %g s with --seed %d", plan.seconds, plan.seed)
        rounds = _rounds([each for each, obstacle in found if not obstacle], plan.seed)
        started, seconds, problem = time.monotonic(), 0.0, ""
        try:
            search.run(rounds, plan.seconds)
            seconds = time.monotonic() - started
            search.shrink_known()
        except (CouldNotTest, KeyboardInterrupt) as error:
            seconds, problem = time.monotonic() - started, str(error) or "It was interrupted."
    obstacles = {plain.model: why for plain, why in found if why}
    return Expedition(cell, runtime, search, seconds, obstacles, problem)


def _rounds(plain_cases: list[BaseCase], seed: int) -> Iterator[Sequence[BaseCase]]:
    """The suites take turns, so that a short search reaches each."""

    def place_in_suite(plain: BaseCase) -> float:
        members = SPACE_OF[plain.model].plain_cases
        return members.index(plain) / len(members)

    # With an odd count of numbers to a pass, a pipeline gets an odd one in every other pass.
    numbers = (
        seed * 1_000_003 + lap * (len(plain_cases) | 1) + place
        for lap in count()
        for place in range(len(plain_cases))
    )
    for plain, number in zip(cycle(sorted(plain_cases, key=place_in_suite)), numbers):
        yield SPACE_OF[plain.model].draw(plain, number)


def _examiner(python: str | None, device: str, ov_config: object, ignore_caps: bool) -> Any:
    # By its name, since it imports what only a cell has.
    module = import_module("genai_compat.explore.examiner")
    return module.Examiner(python, device, ov_config, ignore_caps)


def _ask(examiner: Any, method: str, arguments: list[object]) -> Any:
    return getattr(examiner, method)(*arguments)
