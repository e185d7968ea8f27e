"""Text that tokenizers and chat templates get wrong, and text of any length."""

import random
from typing import Any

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

WEATHER_TOOL = {
    "type": "function",
    "function": {
        "name": "weather",
        "description": "Temperature in °C",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string", "description": "Its name"}},
            "required": ["city"],
        },
    },
}
_QUESTION = {"role": "user", "content": 'Wie "warm" ist es in Köln?\n{{ not a template }}'}
_SYSTEM = {"role": "system", "content": "You help travellers.\nBe brief.\n"}
_CALL = {
    # Mistral's templates want an id of nine letters and digits.
    "id": "call00001",
    "type": "function",
    "function": {"name": "weather", "arguments": {"city": "Köln"}},
}
_TOOL_TURNS: list[dict[str, Any]] = [
    {"role": "assistant", "content": "", "tool_calls": [_CALL]},
    {"role": "tool", "tool_call_id": "call00001", "name": "weather", "content": "20"},
]
CONVERSATIONS: dict[str, dict[str, Any]] = {
    "one-turn": {"messages": [_QUESTION]},
    "system-prompt": {"messages": [_SYSTEM, _QUESTION]},
    "several-turns": {
        "messages": [_QUESTION, {"role": "assistant", "content": " 20\n"}, _QUESTION]
    },
    "tools": {"messages": [_QUESTION], "tools": [WEATHER_TOOL]},
    "tool-result": {"messages": [_QUESTION, *_TOOL_TURNS], "tools": [WEATHER_TOOL]},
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
