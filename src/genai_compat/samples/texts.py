"""Text that tokenizers and chat templates get wrong, and text of any length."""

import random
from typing import Any

from genai_compat.samples.chats import ANSWER, CALL, FOLLOW_UP, QUESTION, RESULT, SYSTEM, TOOL

AWKWARD = {
    "prose": "Don't panic: it's only a test, isn't it?",
    "spaces-before-digit": "a  1",
    "whitespace": "  two\twords\n\n and more  ",
    "digits": "3.14159 and 1,000,000 in 2024",
    "accents": "Ça va? Übergröße, naïve, señor",
    "scripts": "Привет Ελλάδα שלום مرحبا नमस्ते",
    "cjk": "你好，世界。こんにちは 안녕",
    "emoji": "ok 👍🏽 👨‍👩‍👧 🇫🇷",
    "invisible": "zero\u200bwidth soft\u00adhyphen no\u00a0break",
}

CONVERSATIONS: dict[str, dict[str, Any]] = {
    "one-turn": {"messages": [QUESTION]},
    "system-prompt": {"messages": [SYSTEM, QUESTION]},
    "several-turns": {"messages": [QUESTION, ANSWER, FOLLOW_UP]},
    "tools": {"messages": [QUESTION], "tools": [TOOL]},
    "tool-result": {"messages": [QUESTION, CALL, RESULT], "tools": [TOOL]},
}

_PEOPLE = ("Ada", "Ben", "Cleo", "Dan", "Eva", "Finn", "Gita", "Hugo")
_DEEDS = ("bought", "lost", "painted", "found", "sold", "mended")
_THINGS = ("a boat", "two lamps", "the piano", "some maps", "a red kite", "an old clock")
_PLACES = ("Oslo", "Lima", "Cairo", "Perth", "Quebec", "Delhi", "Rome")


def long_text(tokens: int) -> str:
    """Prose of at least that many tokens. No two lengths share a start that a cache could reuse."""
    draw = random.Random(tokens).choice
    sentences = (
        f"{draw(_PEOPLE)} {draw(_DEEDS)} {draw(_THINGS)} in {draw(_PLACES)}."
        for _ in range(tokens // 5 + 1)
    )
    return " ".join([f"Diary {tokens}.", *sentences])


def repeating_text(words: int) -> str:
    """It breaks off where the next token would repeat a run of at least that many words."""
    run = long_text(2 * words).split()[2:]
    return " ".join([*run, *run, *run, *run[:words]])
