"""What the two sides of a comparison answer."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct


class Rival(Struct, frozen=True):
    """A token that the reference did not choose, and how far below its choice it scored."""

    token: int
    gap: float
    text: str


class Step(Struct, frozen=True):
    offset: int
    """Where this token's text begins in the row's."""
    text: str
    rivals: list[Rival] = []


class Segment(Struct, frozen=True):
    start: float
    end: float
    text: str

    def __str__(self) -> str:
        # Timestamp tokens are 0.02 s apart, so two decimals tell any two of them apart.
        return f"[{self.start:.2f}-{self.end:.2f}]{self.text}"


class Row(Struct, frozen=True):
    """One generated sequence: a row of a batch, a returned beam, or a turn of a conversation."""

    text: str
    tokens: list[int] = []
    prompt_tokens: list[int] = []
    score: float | None = None
    """The sum of the tokens' log-probabilities. A beam's is divided by its length penalty."""
    score_rounding: float = 0.0
    """How much of that a sum in f32 may lose. It grows with the size of the vocabulary."""
    is_beam: bool = False
    steps: list[Step] = []
    end_tokens: list[int] = []
    segments: list[Segment] = []
    chunks: list[str] = []
    """What a streamer received."""
    passes: int | None = None
    """How often GenAI's model ran. A fast path gives several tokens in one pass."""

    @property
    def reached_limit(self) -> bool:
        """Whether no end token stopped it. Unknown, and so false, without `end_tokens`."""
        return bool(self.end_tokens and self.tokens) and self.tokens[-1] not in self.end_tokens


Reference = list[Row]


@dataclass(frozen=True)
class Output:
    """GenAI's rows, with the means to look further into a difference."""

    rows: list[Row]
    margin: float
    """Reference scores this close are a tie at the precision that GenAI ran at."""
    second_opinion: Callable[[], Reference] | None = None
    """Optimum's answer to the same request on the same export."""
    resume: Callable[[list[int], list[int]], list[int]] | None = None
    """The tokens that GenAI generates after a prompt and a start of the answer."""
    spell: Callable[[int], str] = str
    is_conversation: bool = False
    is_tiny: bool = False
    length_penalty: float = 1.0

    def score_margin(self, row: Row) -> float:
        """For each token. The rounding errors of a tiny model are far below a trained one's."""
        margin = self.margin / 10 if self.is_tiny else self.margin
        # A beam's sum is divided by its length to the power of the penalty, and so is its error.
        power = max(0.0, -self.length_penalty) if row.is_beam else 0.0
        return margin * math.pow(len(row.tokens), power)

    @property
    def texts(self) -> list[str]:
        """The text of each row."""
        return [row.text for row in self.rows]
