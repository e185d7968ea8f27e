"""Wrong output, and where its cause lies."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from genai_compat.compare import evidence
from genai_compat.compare.margins import scores_agree
from genai_compat.compare.outputs import Output, Reference, Row
from genai_compat.results.format import Difference, Fault, Pictures, WrongAnswer
from genai_compat.stages.failure import StageFailure

T = TypeVar("T")

END = "<end of output>"
_PREFIX_SHOWN = 200


class Mismatch(AssertionError):
    def __init__(
        self,
        summary: str,
        fault: Fault,
        difference: Difference | None = None,
        *,
        output: object,
        scores: Sequence[float] = (),
        row: int = 0,
        field: str = "",
        pictures: Pictures | None = None,
    ) -> None:
        """`output` and `scores` are all that GenAI answered. `field` of a `Row` differs."""
        super().__init__("\n".join([summary, *_details(difference), f"  fault:     {fault}"]))
        self.fault, self.difference, self.field = fault, difference, field
        self.pictures = pictures
        self.answer = WrongAnswer(
            fault=fault,
            row=difference.row if difference else row,
            position=difference.position if difference else None,
            output=str(output),
            scores=tuple(round(score, 4) for score in scores),
        )
        evidence.keep_if_in_a_thread(self)


def rows_mismatch(
    summary: str,
    reference: Reference,
    output: Output,
    field: str,
    difference: Difference | None = None,
    *,
    row: int = 0,
    fault: Fault | None = None,
) -> Mismatch:
    """The mismatch of generated rows, with its fault located unless that is given."""
    return Mismatch(
        summary,
        fault or locate(reference, output),
        difference,
        output=" | ".join(_shown(each, field) for each in output.rows),
        scores=[each.score for each in output.rows if each.score is not None],
        row=row,
        field=field,
    )


def _shown(row: Row, field: str) -> str:
    ids = row.prompt_tokens if field == "prompt_tokens" else row.tokens
    return " ".join(map(str, row.segments if field == "segments" else ids)) or row.text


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
    agree = partial(_agree, margin=output.score_margin)
    return fault_by(output.second_opinion, agree, reference, output.rows)


def fault_by(
    second_opinion: Callable[[], T] | None, agree: Callable[[T, T], bool], expected: T, actual: T
) -> Fault:
    """Whose side optimum takes on the same export: PyTorch's, GenAI's, or neither."""
    if second_opinion is None:
        return Fault.UNDETERMINED
    try:
        second = second_opinion()
    except StageFailure:
        return Fault.UNDETERMINED
    if agree(second, expected):
        return Fault.RUNTIME
    return Fault.EXPORT if agree(second, actual) else Fault.UNDETERMINED


def _agree(second: Reference, rows: list[Row], margin: Callable[[Row], float]) -> bool:
    return len(second) == len(rows) and all(
        (left.tokens == right.tokens if right.tokens else left.text == right.text)
        and list(map(str, left.segments)) == list(map(str, right.segments))
        and (right.score is None or scores_agree(left, right, margin(left)))
        for left, right in zip(second, rows, strict=True)
    )
