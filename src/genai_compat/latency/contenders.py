"""One child process for each backend and version, so that each has its own peak memory."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from genai_compat.environments.building import build
from genai_compat.environments.processes import capture
from genai_compat.errors import CouldNotTest
from genai_compat.latency import exporting
from genai_compat.latency.rounds import Contender
from genai_compat.matrix.cells import Cell, Target
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS
from genai_compat.models.described import Described
from genai_compat.models.recipe import Hub
from genai_compat.pipelines import pipeline_named
from genai_compat.pipelines.witness import Witness
from genai_compat.running.invocation import write_shim
from genai_compat.stages.backends import DEFAULT
from genai_compat.stages.calls import call
from genai_compat.stages.obstacles import obstacle
from genai_compat.stages.runtime import RuntimeStage
from genai_compat.stages.workers import genai_timing, hf_timing
from genai_compat.stages.workers.workload import SampleData

log = logging.getLogger(__name__)

_TIMEOUT = 3600


@dataclass(frozen=True, kw_only=True)
class Workload:
    model: Described
    backends: Sequence[str]
    search: str
    tokens: int
    trust_remote_code: bool = False
    device: str = "CPU"
    ov_config: dict[str, Any] = field(default_factory=dict)


def contenders(
    target: Target, workload: Workload, scratch: Path, children: ExitStack
) -> Iterator[Contender]:
    cell, pipeline = target.cell, pipeline_named(workload.model.pipeline)
    search, tokens = workload.search, workload.tokens
    # First, so that a wrong device is refused before the export.
    runtimes = list(_runtimes(target, workload, children)) if "genai" in workload.backends else []
    checkpoint, export = _folders(cell, workload, scratch)
    inside = build(cell.spec)
    pytorch = Witness(pipeline, checkpoint, workload.trust_remote_code)
    libraries = {
        "pytorch": (pytorch, [TRANSFORMERS]),
        "optimum": (replace(pytorch, export=export), [TRANSFORMERS, OPTIMUM_INTEL]),
    }
    for backend, (witness, names) in libraries.items():
        if backend in workload.backends:
            child = children.enter_context(closing(inside.child()))
            timing = call(hf_timing.measure, witness.model, witness.workload, search, tokens)
            versions = ", ".join(f"{name} {inside.packages[name]}" for name in names)
            yield Contender(backend, versions, partial(child.make, timing, witness.stage, _TIMEOUT))
    for versions, runtime in runtimes:
        yield Contender("genai", versions, partial(_time_genai, runtime, export, workload))


def _runtimes(
    target: Target, workload: Workload, children: ExitStack
) -> Iterator[tuple[str, RuntimeStage]]:
    for chosen in target.runtimes:
        beside = build((chosen or target.cell).spec)
        runtime = RuntimeStage(
            str(beside.python), workload.device, workload.ov_config, _TIMEOUT, beside.variables()
        )
        children.callback(runtime.close)
        if why := obstacle(runtime, workload.ov_config):
            raise CouldNotTest(why)
        yield f"{chosen.name if chosen else beside.packages[GENAI]} on {target.cell.name}", runtime


def _time_genai(runtime: RuntimeStage, export: str, workload: Workload) -> SampleData:
    name, search, tokens = workload.model.pipeline, workload.search, workload.tokens
    load = pipeline_named(name).load
    return runtime.run(load, export, DEFAULT, genai_timing.measure, name, search, tokens)


def _folders(cell: Cell, workload: Workload, scratch: Path) -> list[str]:
    model, inside = workload.model, build(cell.spec)
    order = exporting.ExportOrder(
        name=model.name,
        pipeline=model.pipeline,
        pinned=model.checkpoint if isinstance(model.checkpoint, Hub) else None,
        trust_remote_code=workload.trust_remote_code,
        ignore_caps=cell.spec.ignore_caps,
    )
    log.info("Exporting %s in %s", model.name, cell.name)
    done = capture(
        [inside.python, "-P", "-m", exporting.__name__, msgspec.json.encode(order).decode()],
        inside.variables() | {"PYTHONPATH": str(write_shim(scratch))},
    )
    if done.returncode:
        raise CouldNotTest(f"{cell.name} could not export {model.name}. {done.stderr.strip()}")
    return list(json.loads(done.stdout.splitlines()[-1]))
