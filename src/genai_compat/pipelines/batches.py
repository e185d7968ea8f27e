"""Requests that share a batching pipeline, each of which must get the answer that it gets alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from genai_compat.compare import assert_same_cases
from genai_compat.compare.outputs import Reference, Row
from genai_compat.pipelines.subject import Subject
from genai_compat.stages.backends import CONTINUOUS_BATCHING, Backend
from genai_compat.stages.workers import genai_batches

BLOCK = 32
"""Tokens in a block of the CPU's cache."""


@dataclass(frozen=True)
class Job:
    """One `add_request`."""

    label: str
    prompt: str
    options: Mapping[str, Any] = field(default_factory=dict)
    images: Sequence[object] | None = None
    joins: int = 0
    """The step before which it is added."""
    leaves_by: str = ""
    """"stop", "cancel", or "drop" for letting go of its handle."""
    stays: int = 0
    """The steps after which it leaves."""


class Batch(Struct, frozen=True):
    rows: dict[str, list[Row]]
    """Of each job that finished."""
    statuses: dict[str, str]
    cache_usage: list[float]
    """The percentage in each step."""


def batcher(name: str, **scheduler: object) -> Backend:
    """A batching pipeline with these fields of `SchedulerConfig`."""
    traits = frozenset({"prefix-caching"} if scheduler.get("enable_prefix_caching") else ())
    return CONTINUOUS_BATCHING + Backend(name, {"scheduler_config": scheduler}, traits=traits)


def run_jobs(subject: Subject, backend: Backend, jobs: Sequence[Job]) -> Batch:
    """Leaves no request behind, but may leave blocks in a prefix cache."""
    plain = list(map(asdict, jobs))
    try:
        answer = subject.on_shared_pipeline(genai_batches.run_jobs, plain, backend=backend)
    except Exception:
        subject.stages.runtime.mark_changed()
        raise
    return msgspec.convert(answer, Batch)


def assert_each_job_is_right(
    jobs: Sequence[Job], batch: Batch, oracle: Callable[[Job], Reference]
) -> None:
    """Each job that stays finishes with the oracle's rows."""
    expected: dict[str, object] = {}
    actual: dict[str, object] = {}
    for job in jobs:
        if not job.leaves_by:
            expected |= {job.label: "FINISHED", **_numbered(job, oracle(job))}
            actual[job.label] = batch.statuses[job.label]
            actual |= _numbered(job, batch.rows.get(job.label, []))
    assert_same_cases(expected, actual)


def _numbered(job: Job, rows: Sequence[Row]) -> dict[str, Row]:
    """Without `logprobs`, GenAI's score means something only for beams."""
    has_score = job.options.get("logprobs") or job.options.get("num_beams", 1) > 1
    return {
        f"{job.label}, row {index}": row if has_score else replace(row, score=None)
        for index, row in enumerate(rows)
    }
