"""The scripts that the cell proposes, and what each must do to be handed over."""

from msgspec import Struct

UNJUDGED = 2
"""The exit status of a script that prints the answers but cannot tell whether they are right."""


class Draft(Struct, frozen=True):
    text: str
    status: int | None
    """The status that it must end with. None stands for any failure."""
    words: list[str]
    """What it must print."""

    def is_borne_out_by(self, status: int, output: str) -> bool:
        ends_alike = status != 0 if self.status is None else status == self.status
        return ends_alike and all(words in output for words in self.words)


class Drafts(Struct, frozen=True):
    drafts: list[Draft]
    refusal: str = ""
    """Why there are none."""
