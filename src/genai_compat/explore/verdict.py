"""What the examiner in the cell says of one case."""

import re
from typing import Generic

from msgspec import Struct

from genai_compat.pipelines.searching import C
from genai_compat.results.format import AGREEING, Outcome, Stage


class Verdict(Struct, Generic[C], frozen=True, kw_only=True):
    case: C
    """With real values. After a new failure, it has as few known faults as could be taken out."""
    outcome: Outcome
    """`unsupported` where the case says nothing of GenAI, as when the reference has no answer."""
    stage: Stage | None = None
    message: str = ""
    differs: str = ""
    """What a mismatch is of, such as "tokens" or "score"."""
    known_issues: tuple[str, ...] = ()

    @property
    def is_failure(self) -> bool:
        return self.outcome not in (*AGREEING, Outcome.UNSUPPORTED)

    @property
    def symptom(self) -> tuple[object, ...]:
        """Equal for failures that may have one cause."""
        if self.outcome is Outcome.ERROR:
            return self.outcome, re.sub(r"-?\d+", "0", " ".join(self.message.split()))[:160]
        is_answer = self.differs in ("tokens", "text")
        return self.outcome, "answer" if is_answer else self.differs
