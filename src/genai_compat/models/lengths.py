"""The prompt lengths at which a model changes how it attends, derived from its config.json."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from genai_compat.models.traits import ropes, sliding_window, text_config

ANSWER_TOKENS = 8
"""How many tokens follow a prompt of a derived length."""
PREFILL_CHUNK = 256
"""The default of GenAI's `SchedulerConfig.max_num_batched_tokens`."""
# With no boundary to cross, a longer prompt costs much and shows little more.
_LONG = 1024
_POSITIONS = ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length")
_OTHER_WINDOWS = {"attention_chunk_size": "attention chunk", "window_size": "local window"}


@dataclass(frozen=True)
class Length:
    tokens: int
    """Of the prompt."""
    side: str
    """The answer ends "below" the boundary or runs "across" it, or the prompt goes "beyond"."""
    boundary: str

    def __str__(self) -> str:
        return f"{self.side}-{self.boundary.lower().replace(' ', '-')}"


def context_length(config: Mapping[str, Any]) -> int | None:
    """How many tokens the model takes, prompt and answer together."""
    text = text_config(config)
    positions = _positions(text)
    if not positions:
        return None
    stretched = (
        (rope.get("original_max_position_embeddings") or positions) * (rope.get("factor") or 1)
        for kind, rope in ropes(text)
        if kind in ("dynamic", "linear", "yarn")
    )
    return int(max([positions, *stretched]))


def boundaries(config: Mapping[str, Any], chunk: int = PREFILL_CHUNK) -> dict[str, int]:
    """Each window, RoPE threshold and prefill chunk that lies inside the context, in tokens."""
    text = text_config(config)
    found = {
        "sliding window": sliding_window(config),
        **{name: text.get(key) for key, name in _OTHER_WINDOWS.items()},
        "RoPE threshold": min(_rope_thresholds(text), default=None),
        "prefill chunk": chunk,
    }
    context = context_length(config) or float("inf")
    return {
        name: tokens
        for name, tokens in found.items()
        if isinstance(tokens, int) and 0 < tokens < context - ANSWER_TOKENS
    }


def lengths(config: Mapping[str, Any], longest: int, chunk: int = PREFILL_CHUNK) -> list[Length]:
    """Both sides of each boundary, and one long prompt. None has more than `longest` tokens."""
    room = min(longest, (context_length(config) or longest + ANSWER_TOKENS) - ANSWER_TOKENS)
    found = [
        length
        for name, tokens in boundaries(config, chunk).items()
        for length in _around(name, tokens, room)
        if 0 < length.tokens <= room
    ]
    long = min(room, _LONG - ANSWER_TOKENS)
    is_covered = any(length.tokens >= long for length in found)
    return found if is_covered else [*found, Length(long, "long", "prompt")]


def _around(name: str, boundary: int, room: int) -> Iterator[Length]:
    half = ANSWER_TOKENS // 2
    yield Length(boundary - ANSWER_TOKENS - half, "below", name)
    yield Length(boundary - half, "across", name)
    if room > boundary:
        # Just past a RoPE threshold the frequencies have hardly moved.
        yield Length(min(room, boundary * 8 // 5), "beyond", name)


def _positions(text: Mapping[str, Any]) -> int | None:
    return next((text[key] for key in _POSITIONS if isinstance(text.get(key), int)), None)


def _rope_thresholds(text: Mapping[str, Any]) -> Iterator[int]:
    """Only these two kinds change their frequencies with the length."""
    original = "original_max_position_embeddings"
    for kind, rope in ropes(text):
        if kind == "longrope":
            yield text.get(original) or rope.get(original) or _positions(text) or 0
        elif kind == "dynamic":
            yield _positions(text) or 0
