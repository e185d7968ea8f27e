"""Wrong output, and where its cause lies."""

from collections.abc import Sequence

from genai_compat.compare.margins import scores_agree
from genai_compat.compare.outputs import Output, Reference, Row
from genai_compat.results.format import Difference, Fault, WrongAnswer
from genai_compat.stages.failure import StageFailure

END = "<end of output>"
_PREFIX_SHOWN = 200


class Mismatch(AssertionError):
    def __init__(
        self,
        summary: str,
        fault: Fault,
        difference: Difference | None = None,
        *,
        output: object = "",
        scores: Sequence[float] = (),
    ) -> None:
        """`output` and `scores` are all that GenAI answered."""
        super().__init__("\n".join([summary, *_details(difference), f"  fault:     {fault}"]))
        self.fault, self.difference = fault, difference
        self.answer = WrongAnswer(
            fault=fault,
            row=difference.row if difference else 0,
            position=difference.position if difference else None,
            output=str(output),
            scores=tuple(round(score, 4) for score in scores),
        )


def _details(difference: Difference | None) -> list[str]:
    if difference is None:
        return []
    lines = [
        f"  after:     {difference.prefix[-_PREFIX_SHOWN:]!r}",
        f"  expected:  {difference.expected!r}",
        f"  actual:    {difference.actual!r}",
    ]
    if difference.margin is not None:
        lines.append(f"  margin:    {difference.margin:.3g} below the reference's choice")
    return lines


def locate(reference: Reference, output: Output) -> Fault:
    """Whose side optimum takes on the same export: PyTorch's, GenAI's, or neither."""
    if output.second_opinion is None:
        return Fault.UNDETERMINED
    try:
        second = output.second_opinion()
    except StageFailure:
        return Fault.UNDETERMINED
    if _agree(second, reference, output.margin):
        return Fault.RUNTIME
    return Fault.EXPORT if _agree(second, output.rows, output.margin) else Fault.UNDETERMINED


def _agree(second: Reference, rows: list[Row], margin: float) -> bool:
    return len(second) == len(rows) and all(
        (left.tokens == right.tokens if right.tokens else left.text == right.text)
        and list(map(str, left.segments)) == list(map(str, right.segments))
        and (right.score is None or scores_agree(left, right, margin))
        for left, right in zip(second, rows, strict=True)
    )
