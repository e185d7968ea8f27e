"""A generated request to a text-to-speech pipeline, as plain data."""

from msgspec import field

from genai_compat.pipelines.searching import BaseCase

TEXTS = ("Good morning.",)


class SpeechCase(BaseCase, frozen=True, kw_only=True):
    texts: tuple[str, ...] = TEXTS
    speaker: int = 1
    """The seed of the speaker's embedding."""
    options: dict[str, float] = field(default_factory=dict)
    """By GenAI's names."""
    keywords: bool = False
    """Whether the options are arguments of `generate`, and not the pipeline's own config."""
    before: tuple["SpeechCase", ...] = ()
