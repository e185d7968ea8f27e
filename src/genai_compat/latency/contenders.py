"""One child process for each backend and version, so that each has its own peak memory."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from genai_compat.check.question import TESTS, Question
from genai_compat.environments.building import build
from genai_compat.environments.children import child_in
from genai_compat.errors import CouldNotTest
from genai_compat.latency.rounds import Contender
from genai_compat.matrix.cells import Cell, Target
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS
from genai_compat.results.format import Stage
from genai_compat.running.suite import RunPlan, run_suite
from genai_compat.stages.backends import DEFAULT
from genai_compat.stages.runtime import RuntimeStage

_TIMEOUT = 3600


@dataclass(frozen=True, kw_only=True)
class Workload:
    question: Question
    backends: Sequence[str]
    search: str
    tokens: int
    device: str = "CPU"
    ov_config: dict[str, Any] = field(default_factory=dict)


def contenders(
    target: Target, workload: Workload, scratch: Path, children: ExitStack
) -> Iterator[Contender]:
    question, cell = workload.question, target.cell
    kind, request = question.model.kind, {"search": workload.search, "tokens": workload.tokens}
    checkpoint, export = _folders(cell, question, scratch)
    inside = build(cell.spec)
    source = {"kind": kind, "folder": checkpoint, "trust_remote_code": question.trust_remote_code}
    libraries = {
        "pytorch": (source, [TRANSFORMERS]),
        "optimum": (source | {"export": export}, [TRANSFORMERS, OPTIMUM_INTEL]),
    }
    for backend, (origin, names) in libraries.items():
        if backend in workload.backends:
            child = children.enter_context(closing(child_in(inside)))
            call = partial(child.call, Stage.REFERENCE, _TIMEOUT, "hf_timing.measure")
            versions = ", ".join(f"{name} {inside.packages[name]}" for name in names)
            yield Contender(backend, versions, partial(call, source=origin, **request))
    for chosen in target.runtimes if "genai" in workload.backends else ():
        beside = build(chosen.spec) if chosen else inside
        runtime = RuntimeStage(
            str(beside.python), workload.device, workload.ov_config, _TIMEOUT, beside.variables()
        )
        children.callback(runtime.close)
        call = partial(runtime.run, kind, Path(export), DEFAULT, "genai_timing.measure")
        versions = f"{chosen.name if chosen else beside.packages[GENAI]} on {cell.name}"
        yield Contender("genai", versions, partial(call, kind=kind, **request))


def _folders(cell: Cell, question: Question, scratch: Path) -> tuple[str, str]:
    """Only the cell knows the key under which it stores the export."""
    test = f"{TESTS / 'test_model.py'}::test_export"
    arguments = (test, *question.pytest_arguments(scratch), "-q")
    run = run_suite(cell, None, RunPlan(out=scratch, pytest_arguments=arguments), sys.stderr)
    if run.status or not run.result:
        raise CouldNotTest(f"{cell.name} could not export {question.model.name}. {run.problem}")
    details = run.result.tests[0].details
    return str(details["checkpoint"]), str(details["export"])
