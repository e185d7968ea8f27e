"""Comparing Whisper's timed segments."""

from genai_compat.compare.mismatch import END, rows_mismatch
from genai_compat.compare.outputs import Output, Reference
from genai_compat.compare.rows import begin_comparison, no_evidence
from genai_compat.compare.tokens import first_difference
from genai_compat.results.format import Difference


def assert_same_segments(reference: Reference, output: Output) -> None:
    """Every segment has the reference's start, end and text."""
    if not any(row.segments for row in reference):
        raise no_evidence("the reference has no segments.")
    begin_comparison(reference, output)
    for index, rows in enumerate(zip(reference, output.rows, strict=True)):
        expected, actual = (list(map(str, row.segments)) for row in rows)
        position = first_difference(expected, actual)
        if position is not None:
            difference = Difference(
                row=index,
                position=position,
                prefix=" ".join(expected[:position]),
                expected=[*expected, END][position],
                actual=[*actual, END][position],
            )
            summary = f"Segment {position} of {len(expected)} differs"
            raise rows_mismatch(summary, reference, output, "segments", difference)
