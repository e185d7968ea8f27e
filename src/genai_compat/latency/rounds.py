"""Timing contenders in turn, and summing up what was seen."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from msgspec import Struct

from genai_compat.errors import CouldNotTest
from genai_compat.latency.noise import Ratio, Spread, change, spread
from genai_compat.stages.workers.workload import SampleData

log = logging.getLogger(__name__)

_WARM_UPS = 2


@dataclass(frozen=True)
class Contender:
    backend: str
    versions: str
    generate: Callable[[], SampleData]


class Latency(Struct, frozen=True, kw_only=True):
    backend: str
    versions: str
    first_token_ms: Spread
    later_token_ms: Spread
    later_forward_ms: Spread
    peak_memory_mib: int
    change: Ratio | None
    """Of the later tokens, against the first row of the same backend."""


def compete(contenders: Sequence[Contender], repeats: int) -> list[Latency]:
    samples: list[list[SampleData]] = [[] for _ in contenders]
    for number in range(_WARM_UPS + repeats):
        log.info("Round %d of %d", number + 1, _WARM_UPS + repeats)
        turns = list(zip(contenders, samples, strict=True))
        # Whoever follows another finds the caches as that one left them, so the order alternates.
        for contender, seen in turns[:: -1 if number % 2 else 1]:
            seen.append(_sample(contender))
    baselines: dict[str, list[float]] = {}
    rows = []
    for contender, seen in zip(contenders, samples, strict=True):
        warm = seen[_WARM_UPS:]
        later = [1e3 * median(sample["steps"][1:]) for sample in warm]
        baseline = baselines.setdefault(contender.backend, later)
        rows.append(
            Latency(
                backend=contender.backend,
                versions=contender.versions,
                first_token_ms=spread([1e3 * sample["steps"][0] for sample in warm]),
                later_token_ms=spread(later),
                later_forward_ms=spread([1e3 * median(sample["forwards"][1:]) for sample in warm]),
                peak_memory_mib=warm[-1]["peak"] >> 20,
                change=None if baseline is later else change(baseline, later),
            )
        )
    return rows


def _sample(contender: Contender) -> SampleData:
    sample = contender.generate()
    if min(len(sample["steps"]), len(sample["forwards"])) < 2:
        raise CouldNotTest(
            f"{contender.backend} ({contender.versions}) gave no later token to time."
        )
    return sample
