"""What every backend is timed on."""

import sys
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    import numpy as np

PROMPT = "Explain in a few sentences why the sky is blue by day and red in the evening."


SEARCHES: dict[str, dict[str, Any]] = {
    "greedy": {"do_sample": False},
    "sampling": {"do_sample": True},
    "beams": {"do_sample": False, "num_beams": 3},
}


class SampleData(TypedDict):
    """One generation: the seconds of each step and of its forward call, and the peak memory."""

    steps: list[float]
    forwards: list[float]
    peak: int


def picture() -> Any:
    return np.random.RandomState(0).randint(0, 256, (224, 224, 3), np.uint8)


def audio() -> Any:
    return np.random.RandomState(0).uniform(-0.1, 0.1, 5 * 16_000).astype(np.float32)


def peak_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    import resource

    # macOS counts in bytes, and Linux in kibibytes.
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
