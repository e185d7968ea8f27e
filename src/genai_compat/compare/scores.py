"""Comparing log-probabilities, which can move while every token stays."""

from collections.abc import Collection

from genai_compat.compare import evidence
from genai_compat.compare.margins import scores_agree
from genai_compat.compare.mismatch import rows_mismatch
from genai_compat.compare.outputs import Output, Reference


def compare_scores(reference: Reference, output: Output, tied: Collection[int]) -> None:
    """A row with a tie holds other tokens than the reference's, so its score is another too."""
    errors = []
    for index, (expected, actual) in enumerate(zip(reference, output.rows, strict=True)):
        if index in tied or expected.score is None:
            continue
        if not scores_agree(expected, actual, output.score_margin(expected)):
            summary = f"The score of row {index} is {actual.score}, not {expected.score}"
            raise rows_mismatch(summary, reference, output, "score", row=index)
        if actual.score is not None:
            errors.append(abs(actual.score - expected.score) / max(1, len(expected.tokens)))
    if errors:
        earlier = evidence.current().details.get("score_error", 0.0)
        evidence.note(score_error=float(f"{max(*errors, float(earlier)):.2g}"))
