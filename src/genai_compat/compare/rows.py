"""The checks that come before any two rows are compared."""

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import rows_mismatch
from genai_compat.compare.outputs import Output, Reference
from genai_compat.results.format import Fault, Stage
from genai_compat.stages.failure import StageFailure


def no_evidence(why: str) -> StageFailure:
    return StageFailure(Stage.REFERENCE, f"This test shows nothing: {why}")


def begin_comparison(reference: Reference, output: Output) -> None:
    if not any(row.tokens for row in reference):
        raise no_evidence("the reference is empty.")
    # A pipeline that never says anything would agree with a reference that has no text.
    evidence.current().compared |= any(row.text for row in reference)
    if len(output.rows) != len(reference):
        summary = f"GenAI returned {len(output.rows)} sequences, not {len(reference)}"
        raise rows_mismatch(summary, reference, output, "text", fault=Fault.RUNTIME)
