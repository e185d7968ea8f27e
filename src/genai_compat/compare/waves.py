"""Comparing speech, sample for sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import Mismatch, fault_by
from genai_compat.compare.rows import no_evidence

Waves = Sequence[NDArray[Any]]

TOLERANCE = 1e-4
"""For samples between -1 and 1. The largest error measured in f32 is about 1e-6."""
# Far above the tolerance, so that an input which is only half heard fails too.
_AUDIBLE = 100 * TOLERANCE
_QUOTED = 4


@dataclass(frozen=True)
class Spoken:
    """The samples of each text, with the means to ask optimum where a difference comes from."""

    waves: Waves
    second_opinion: Callable[[], Waves] | None = None


def assert_same_speech(reference: Spoken, actual: Waves) -> None:
    """Each text has the reference's number of samples, and each sample its value."""
    expected = reference.waves
    if not all(len(wave) and np.std(wave) > _AUDIBLE for wave in expected) or not expected:
        raise no_evidence("the reference is silent.")
    evidence.current().compared = True
    if summary := _difference(expected, actual, TOLERANCE):
        raise Mismatch(
            summary,
            fault_by(reference.second_opinion, _agree, expected, actual),
            output=f"{[len(wave) for wave in actual]} samples",
            scores=[float(value) for wave in actual for value in np.nan_to_num(wave[-_QUOTED:])],
        )
    evidence.note(largest_error=max(map(_error, expected, actual)))


def assert_sounds_different(plain: Spoken, changed: Spoken) -> None:
    """An option or an input that leaves the reference as it was would go untested."""
    if not _difference(plain.waves, changed.waves, _AUDIBLE):
        raise no_evidence("the change leaves the reference as it was.")


def _agree(expected: Waves, actual: Waves) -> bool:
    return not _difference(expected, actual, TOLERANCE)


def _difference(expected: Waves, actual: Waves, tolerance: float) -> str:
    if len(expected) != len(actual):
        return f"There are {len(actual)} speeches, not {len(expected)}"
    for index, (right, given) in enumerate(zip(expected, actual, strict=True)):
        if len(right) != len(given):
            return f"Speech {index} has {len(given)} samples, not {len(right)}"
        if not (error := _error(right, given)) <= tolerance:
            return f"Speech {index} differs by up to {error:.3g}; {tolerance:g} is allowed"
    return ""


def _error(expected: NDArray[Any], actual: NDArray[Any]) -> float:
    return float(np.abs(expected - actual).max())
