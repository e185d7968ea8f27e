"""Judging answers below f32 by a limit that comes from the model itself."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.outputs import Output, Reference, Row
from genai_compat.compare.rows import begin_comparison
from genai_compat.results.format import Fault
from genai_compat.stages.workers.hf_rounding import DriftData

SLACK = 2
"""GenAI rounds in other places than PyTorch, and compresses the KV cache too."""

Answer = tuple[Reference, Output, Callable[[Row], DriftData]]
"""One row from each side, and the means to have PyTorch follow GenAI's."""


def assert_within_rounding(answers: Sequence[Answer]) -> None:
    """Each token that GenAI chose is as near to the best as rounding can explain."""
    moved = []
    for reference, output, follow in answers:
        begin_comparison(reference, output)
        (expected,), (actual,) = reference, output.rows
        if expected.text != actual.text:
            _require_whole(expected, actual)
            moved.append((expected, actual, follow(actual)))
    evidence.note(moved=len(moved), answers=len(answers))
    if not moved:
        return
    gaps = [gap for *_, drift in moved for gap in drift["gaps"]]
    errors = [error for *_, drift in moved for error in drift["errors"]]
    limit = SLACK * max(errors)
    evidence.note(drift=max(gaps), limit=limit)
    # A wide limit admits one poor token, and must not admit an answer made of them.
    if max(gaps) > limit or fmean(gaps) > fmean(errors):
        expected, actual, _ = max(moved, key=lambda each: max(each[2]["gaps"]))
        raise Mismatch(
            f"GenAI's tokens score up to {max(gaps):.2g} below the best, and {fmean(gaps):.2g} on "
            f"average; rounding explains {limit:.2g} and {fmean(errors):.2g}. "
            f"{expected.text!r} became {actual.text!r}",
            Fault.UNDETERMINED,
            output=actual.text,
        )


def assert_close_as_rounded(expected: ArrayLike, rounded: ArrayLike, actual: ArrayLike) -> None:
    """GenAI's values are about as near to those of f32 as PyTorch's rounded ones are."""
    evidence.current().compared = True
    drift, usual = (float(np.abs(np.subtract(expected, each)).max()) for each in (actual, rounded))
    evidence.note(drift=drift, limit=SLACK * usual)
    if not drift <= SLACK * usual:
        summary = f"The values differ by up to {drift:.2g}; rounding explains {SLACK * usual:.2g}"
        raise Mismatch(summary, Fault.UNDETERMINED, output=np.shape(actual), scores=[drift])


def _require_whole(expected: Row, actual: Row) -> None:
    """Every token of an answer that is cut short may be right."""
    has_ended = bool(actual.tokens) and actual.tokens[-1] in expected.end_tokens
    is_cut = 0 < len(actual.tokens) < len(expected.tokens) and not has_ended
    if is_cut or (expected.text.strip() and not actual.text.strip() and not has_ended):
        raise Mismatch(
            f"{expected.text!r} was cut to {actual.text!r}", Fault.RUNTIME, output=actual.text
        )
