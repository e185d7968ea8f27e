"""Finding where the verdict changes in a row of candidates."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple


class ProbeVerdict(StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skipped"


class Boundary(NamedTuple):
    """Two positions with opposite verdicts. Every position between them was skipped."""

    before: int
    after: int


def bisect(count: int, first: ProbeVerdict, probe: Callable[[int, int], ProbeVerdict]) -> Boundary:
    """The first position has the verdict `first`, and the last one the opposite.

    `probe` gets a position, and the most probes that can follow it if none is skipped.
    """
    before, after = 0, count - 1
    skipped: list[int] = []
    while len(skipped) < after - before - 1:
        # Skips come in runs, so the middle of the widest untried stretch is the best bet.
        low, high = max(pairwise(sorted([before, *skipped, after])), key=lambda x: x[1] - x[0])
        position = (low + high) // 2
        verdict = probe(position, max(position - before - 1, after - position - 1).bit_length())
        if verdict is ProbeVerdict.SKIP:
            skipped.append(position)
        elif verdict is first:
            before = position
        else:
            after = position
        skipped = [each for each in skipped if before < each < after]
    return Boundary(before, after)


def boundaries(verdicts: Sequence[ProbeVerdict]) -> list[Boundary]:
    """Every change in a row that was probed in full."""
    judged = [
        position for position, verdict in enumerate(verdicts) if verdict is not ProbeVerdict.SKIP
    ]
    return [Boundary(a, b) for a, b in pairwise(judged) if verdicts[a] is not verdicts[b]]
