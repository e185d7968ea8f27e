"""Whether the timings of `latency`'s stopwatch are sound."""

from genai_compat.stages.workers.hf_timing import Examination

# Added to the clock, not slept. They dwarf any real time, so a busy machine changes nothing.
DELAYS = (1e6, 1e6, 1e6, 5e6, 1e6, 1e6)
_REAL_TIME = 1e4


def stopwatch_problems(seen: Examination) -> list[str]:
    """What is wrong with one generation that had `DELAYS` planted in it."""
    if not len(seen["steps"]) == len(seen["forwards"]) == len(DELAYS):
        return [f"{len(seen['steps'])} timings for {len(DELAYS)} steps"]
    rows = list(zip(DELAYS, seen["forwards"], seen["steps"], strict=True))
    holds = {
        "a forward call takes longer than its step": all(
            inner <= outer for _, inner, outer in rows
        ),
        "a delay is not in its step": all(
            delay <= inner and outer < delay + _REAL_TIME for delay, inner, outer in rows
        ),
        "the steps do not add up to the wall time": 0
        <= seen["wall"] - sum(seen["steps"])
        < _REAL_TIME,
        "the stopwatch changes the output": seen["plain_tokens"] == seen["timed_tokens"],
        "the stopwatch leaves the model changed": seen["untouched"],
    }
    return [problem for problem, is_sound in holds.items() if not is_sound]
