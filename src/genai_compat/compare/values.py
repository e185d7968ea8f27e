"""Comparing plain values: token lists, strings and vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import END, Mismatch
from genai_compat.compare.outputs import Reference
from genai_compat.compare.rows import no_evidence
from genai_compat.compare.tokens import first_difference
from genai_compat.results.format import Difference, Fault

_SHOWN = 24


def assert_equal(expected: Sequence[object], actual: Sequence[object], fault: Fault) -> None:
    """Where `fault` is the reference, two references are being compared and GenAI is not."""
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
    if not np.size(expected):
        raise no_evidence("the reference is empty.")
    evidence.current().compared = True
    if np.shape(expected) != np.shape(actual):
        summary = f"The shape is {np.shape(actual)}, not {np.shape(expected)}"
        raise Mismatch(summary, Fault.RUNTIME)
    error = float(np.abs(np.subtract(expected, actual, dtype=float)).max())
    if not error <= tolerance:
        summary = f"The values differ by up to {error:.3g}; {tolerance:g} is allowed"
        raise Mismatch(summary, Fault.UNDETERMINED)
    evidence.note(largest_error=error)


def assert_differs(plain: Reference, changed: Reference) -> None:
    """An option or an input that leaves the reference as it was would go untested."""
    if [(row.text, row.tokens) for row in plain] == [(row.text, row.tokens) for row in changed]:
        raise no_evidence("the change leaves the reference as it was.")
