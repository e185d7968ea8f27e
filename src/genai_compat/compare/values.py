"""Comparing plain values: token lists, strings and vectors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import END, Mismatch, fault_by
from genai_compat.compare.outputs import Reference
from genai_compat.compare.rows import no_evidence
from genai_compat.compare.tokens import first_difference
from genai_compat.results.format import Difference, Fault

_SHOWN = 24
_QUOTED = 8


class ReferenceValues(list[Any]):
    """Numbers from PyTorch, with the means to ask optimum where a difference comes from."""

    def __init__(self, values: list[Any], second_opinion: Callable[[], ArrayLike]) -> None:
        super().__init__(values)
        self.second_opinion = second_opinion


def assert_equal(expected: Sequence[object], actual: Sequence[object], fault: Fault) -> None:
    """Two lists or texts are equal. `fault` says where the cause of a difference would lie.

    With `Fault.REFERENCE`, two references are being compared and GenAI is not.
    """
    evidence.current().compared |= fault is not Fault.REFERENCE and len(expected) > 0
    position = first_difference(expected, actual)
    if position is not None:
        difference = Difference(
            position=position,
            prefix=str(expected[:position]),
            expected=str(expected[position:][:_SHOWN] or END),
            actual=str(actual[position:][:_SHOWN] or END),
        )
        raise Mismatch(
            f"The values differ at position {position}", fault, difference, output=actual
        )


def assert_close(expected: ArrayLike, actual: ArrayLike, tolerance: float) -> None:
    """The two have one shape, and no value differs by more than the tolerance."""
    if not np.size(expected):
        raise no_evidence("the reference is empty.")
    evidence.current().compared = True
    shape = np.shape(actual)
    if np.shape(expected) != shape:
        raise Mismatch(
            f"The shape is {shape}, not {np.shape(expected)}", Fault.RUNTIME, output=shape
        )
    errors = _errors(expected, actual)
    if not errors.max() <= tolerance:

        def agree(left: ArrayLike, right: ArrayLike) -> bool:
            return np.shape(left) == shape and bool(_errors(left, right).max() <= tolerance)

        second_opinion = expected.second_opinion if isinstance(expected, ReferenceValues) else None
        # A known issue quotes the values at the largest errors, in the order of their places.
        places = np.sort(np.argsort(-errors.round(4), axis=None, kind="stable")[:_QUOTED])
        raise Mismatch(
            f"The values differ by up to {errors.max():.3g}; {tolerance:g} is allowed",
            fault_by(second_opinion, agree, expected, actual),
            output=f"{shape} values, at {places.tolist()}",
            scores=np.nan_to_num(np.ravel(actual)[places].astype(float)).tolist(),
        )
    evidence.note(largest_error=float(errors.max()))


def _errors(expected: ArrayLike, actual: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.abs(np.subtract(expected, actual, dtype=float)))


def assert_differs(plain: Reference, changed: Reference) -> None:
    """An option or an input that leaves the reference as it was would go untested."""
    if [(row.text, row.tokens) for row in plain] == [(row.text, row.tokens) for row in changed]:
        raise no_evidence("the change leaves the reference as it was.")
