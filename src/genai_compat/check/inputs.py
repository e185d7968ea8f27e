"""The user's own data, in the plain form that the tests of `check` read."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from genai_compat.files import write_atomically

FOLDER = "inputs"


class Conversation(Struct, frozen=True):
    """Messages and tools as transformers' `apply_chat_template` takes them."""

    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] = []

    @property
    def text(self) -> str:
        return "\n".join(message["content"] for message in self.messages)


class Medium(Struct, frozen=True):
    name: str
    content: bytes
    """A picture as an RGB PNG, or speech as mono 16-bit samples at 16 kHz."""


class Inputs(Struct, frozen=True, kw_only=True):
    prompts: list[str] = []
    conversations: list[Conversation] = []
    pictures: list[Medium] = []
    audio: list[Medium] = []

    @property
    def digest(self) -> str:
        """Empty where the user gave nothing."""
        return "" if self == Inputs() else hashlib.sha256(self._encoded()).hexdigest()[:16]

    def save(self, results: Path) -> Path:
        """Keeps a copy beside the results, so that their tests can be run again."""
        path = results.absolute() / FOLDER / f"{self.digest}.msgpack"
        write_atomically(path, self._encoded())
        return path

    @classmethod
    def load(cls, path: Path) -> "Inputs":
        return msgspec.msgpack.decode(path.read_bytes(), type=cls)

    def _encoded(self) -> bytes:
        return msgspec.msgpack.encode(self)
