"""The user's own prompts and conversations: text with one on each line, JSON Lines, or CSV."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from genai_compat.check.inputs import Conversation
from genai_compat.errors import BadInput
from genai_compat.files import read_text

MAX_PROMPTS = 1000
MAX_BYTES = 4 * 2**20
# `prompts` is the column of WWB's ground-truth file.
_FIELDS = ("prompts", "prompt", "question", "text")
_NAMED = "one of " + ", ".join(_FIELDS)


def read_prompts(path: Path) -> list[str | Conversation]:
    text = read_text(path, MAX_BYTES)
    reader = {".jsonl": _json_lines, ".ndjson": _json_lines, ".csv": _table, ".tsv": _table}
    found = reader.get(path.suffix.lower(), _lines)(text, path)
    prompts = [prompt for prompt in found if not isinstance(prompt, str) or prompt.strip()]
    if not prompts:
        raise BadInput(f"{path} holds no prompts.")
    if len(prompts) > MAX_PROMPTS:
        raise BadInput(f"{path} holds {len(prompts)} prompts; the limit is {MAX_PROMPTS}.")
    return prompts


def _lines(text: str, path: Path) -> Iterator[str]:
    if path.suffix.lower() == ".json":
        raise BadInput(f"{path}: write one JSON value on each line, and name the file .jsonl.")
    return map(str.strip, text.split("\n"))


def _json_lines(text: str, path: Path) -> Iterator[str | Conversation]:
    for number, line in enumerate(text.split("\n"), 1):
        place = f"{path}, line {number}"
        try:
            value = msgspec.json.decode(line) if line.strip() else ""
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{place}: not JSON ({error}).") from None
        fields = {}
        if isinstance(value, dict):
            fields = {key.strip().lower(): item for key, item in value.items()}
            value = next((fields[name] for name in ("messages", *_FIELDS) if name in fields), None)
        if isinstance(value, list):
            yield _conversation(value, fields.get("tools") or [], place)
        elif isinstance(value, str):
            yield value
        else:
            raise BadInput(f"{place}: expected a string, or an object with messages or {_NAMED}.")


def _conversation(messages: object, tools: object, place: str) -> Conversation:
    """Up to where the model is to answer. Training data goes on with the answer itself."""
    try:
        given = msgspec.convert({"messages": messages, "tools": tools}, Conversation)
    except msgspec.ValidationError as error:
        raise BadInput(f"{place}: {error}.") from None
    turns = [_message(message, place) for message in given.messages]
    while turns and turns[-1]["role"] == "assistant":
        turns.pop()
    if not any(turn["role"] == "user" for turn in turns):
        raise BadInput(f"{place}: no message has the role `user`.")
    return Conversation(turns, given.tools)


def _message(message: dict[str, Any], place: str) -> dict[str, Any]:
    content = message.get("content") or ""
    if isinstance(content, list):
        parts = [part.get("text") if isinstance(part, dict) else None for part in content]
        content = "".join(map(str, parts)) if None not in parts else None
    if not (isinstance(message.get("role"), str) and isinstance(content, str)):
        raise BadInput(f"{place}: each message needs a `role`, and only text as its `content`.")
    return message | {"role": message["role"].strip().lower(), "content": content}


def _table(text: str, path: Path) -> Iterator[str]:
    text = text.lstrip("\n")
    # The delimiter is the one under which the first row names the prompts.
    for delimiter in ",;\t":
        try:
            first = next(csv.reader([text.partition("\n")[0]], delimiter=delimiter), [])
        except csv.Error as error:
            raise BadInput(f"{path}, line 1: {error}.") from None
        header = [name.strip().lower() for name in first]
        if field := next((name for name in _FIELDS if name in header), None):
            return _column(text, delimiter, header.index(field), path)
    raise BadInput(f"{path}: the first row must name a column {_NAMED}.")


def _column(text: str, delimiter: str, index: int, path: Path) -> Iterator[str]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        width = len(next(rows))
        for row in rows:
            if any(row[width:]):
                raise csv.Error(f"more cells than columns; quote a prompt that holds {delimiter!r}")
            yield row[index].strip() if index < len(row) else ""
    except csv.Error as error:
        raise BadInput(f"{path}, line {rows.line_num}: {error}.") from None
