"""Wrong output, and where its cause lies."""

from genai_compat.compare.outputs import Output, Reference
from genai_compat.results.format import Difference, Fault
from genai_compat.stages.failure import StageFailure

END = "<end of output>"
_PREFIX_SHOWN = 200


class Mismatch(AssertionError):
    def __init__(self, summary: str, fault: Fault, difference: Difference | None = None) -> None:
        super().__init__("\n".join([summary, *_details(difference), f"  fault:     {fault}"]))
        self.fault, self.difference = fault, difference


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
    if [row.tokens for row in second] == [row.tokens for row in reference]:
        return Fault.RUNTIME
    return Fault.EXPORT if [row.text for row in second] == output.texts else Fault.UNDETERMINED
