"""Whether the latency probe's timings are sound."""

from msgspec import Struct

# Added to the clock, not slept. They dwarf any real time, so a busy machine changes nothing.
DELAYS = (1e6, 1e6, 1e6, 5e6, 1e6, 1e6)
_REAL_TIME = 1e4


class Examination(Struct, frozen=True):
    """One generation under the probe, with `DELAYS` planted in its forward calls."""

    steps: list[float]
    forwards: list[float]
    wall: float
    plain_tokens: list[int]
    probed_tokens: list[int]
    untouched: bool


def probe_problems(seen: Examination) -> list[str]:
    if not len(seen.steps) == len(seen.forwards) == len(DELAYS):
        return [f"{len(seen.steps)} timings for {len(DELAYS)} steps"]
    rows = list(zip(DELAYS, seen.forwards, seen.steps, strict=True))
    holds = {
        "a forward call takes longer than its step": all(
            inner <= outer for _, inner, outer in rows
        ),
        "a delay is not in its step": all(
            delay <= inner and outer < delay + _REAL_TIME for delay, inner, outer in rows
        ),
        "the steps do not add up to the wall time": 0 <= seen.wall - sum(seen.steps) < _REAL_TIME,
        "the probe changes the output": seen.plain_tokens == seen.probed_tokens,
        "the probe leaves the model changed": seen.untouched,
    }
    return [problem for problem, is_sound in holds.items() if not is_sound]
