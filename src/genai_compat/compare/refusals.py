"""What GenAI cannot do, it must refuse."""

from collections.abc import Callable

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import Mismatch
from genai_compat.results.format import Fault, Outcome, Stage
from genai_compat.stages.failure import StageFailure


def refusal_of(attempt: Callable[[], object], stage: Stage) -> str:
    """GenAI's exception at that stage, or nothing. A crash, or another stage's error, is raised."""
    try:
        attempt()
    except StageFailure as failure:
        is_refusal = failure.stage is stage and failure.outcome is Outcome.ERROR
        # GenAI's C++ exceptions arrive as these. A TypeError would be the test's own mistake.
        is_genais = any(name in str(failure) for name in ("RuntimeError", "IndexError"))
        if not (is_refusal and is_genais) or failure.is_machine_trouble:
            raise
        evidence.note(refusal=str(failure).strip()[-200:])
        return str(failure)
    return ""


def assert_is_refused(attempt: Callable[[], object], stage: Stage, words: str = "") -> None:
    """The attempt raises at that stage, with these words in its message."""
    refusal = refusal_of(attempt, stage)
    if not refusal:
        raise Mismatch("GenAI must refuse this, and did not", Fault.RUNTIME, output="not refused")
    if words not in refusal:
        summary = f"GenAI refuses this for another cause than {words!r}: {refusal}"
        raise Mismatch(summary, Fault.RUNTIME, output="refused for another cause")
