"""Comparing Whisper's timed segments."""

from genai_compat.compare.mismatch import END, Mismatch, locate
from genai_compat.compare.outputs import Output, Reference, Segment
from genai_compat.compare.rows import begin_comparison, no_evidence
from genai_compat.compare.tokens import first_difference
from genai_compat.results.format import Difference


def assert_same_segments(reference: Reference, output: Output) -> None:
    begin_comparison(reference, output)
    expected, actual = (
        [_shown(segment) for segment in rows[0].segments] for rows in (reference, output.rows)
    )
    if not expected:
        raise no_evidence("the reference has no segments.")
    position = first_difference(expected, actual)
    if position is not None:
        difference = Difference(
            position=position,
            prefix=" ".join(expected[:position]),
            expected=[*expected, END][position],
            actual=[*actual, END][position],
        )
        summary = f"Segment {position} of {len(expected)} differs"
        raise Mismatch(summary, locate(reference, output), difference)


def _shown(segment: Segment) -> str:
    # Timestamp tokens are 0.02 s apart, so two decimals tell any two of them apart.
    return f"[{segment.start:.2f}-{segment.end:.2f}]{segment.text}"
