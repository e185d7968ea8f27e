"""Telling a slowdown from noise."""

from collections.abc import Sequence
from math import comb
from statistics import median, quantiles

from msgspec import Struct

FEWEST_REPEATS = 7
_FALSE_ALARMS = 0.01
# Two processes of the same program differ by a few percent for as long as they live.
_SMALLEST_CHANGE = 1.05


class Spread(Struct, frozen=True):
    median: float
    first_quartile: float
    third_quartile: float


class Ratio(Struct, frozen=True):
    """A ratio of times, between bounds that each hold with 99% confidence."""

    ratio: float
    low: float
    high: float
    verdict: str


def spread(values: Sequence[float]) -> Spread:
    first, middle, third = quantiles(values, method="inclusive")
    return Spread(middle, first, third)


def change(baseline: Sequence[float], candidate: Sequence[float]) -> Ratio:
    """A sign test on the pairs of each round, so a machine that drifts affects both alike."""
    ratios = sorted(new / old for old, new in zip(baseline, candidate, strict=True))
    count = len(ratios)
    chances = (sum(comb(count, k) for k in range(rank + 1)) / 2**count for rank in range(count))
    ignored = sum(chance <= _FALSE_ALARMS for chance in chances) - 1
    if ignored < 0:
        raise ValueError(f"{count} rounds are too few: it takes {FEWEST_REPEATS}")
    low, high = ratios[ignored], ratios[-1 - ignored]
    is_slower, is_faster = low > _SMALLEST_CHANGE, high < 1 / _SMALLEST_CHANGE
    verdict = "slower" if is_slower else "faster" if is_faster else "within noise"
    return Ratio(median(ratios), low, high, verdict)
