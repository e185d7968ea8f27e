"""A tokenizer and its three witnesses: tokenizer.json, transformers and GenAI."""

from typing import Any, TypeVar

from genai_compat.compare import evidence
from genai_compat.stages.backends import DEFAULT
from genai_compat.subjects.base import Subject

T = TypeVar("T")
Messages = list[dict[str, Any]]


class Tokenizer(Subject):
    """Options have the names that GenAI's `Tokenizer` gives them."""

    def file_tokens(self, text: str) -> list[int]:
        return _kept(list(self._refer("hf_tokenizer.encode_with_file", text=text)["tokens"][0]))

    def reference_tokens(self, text: str, **options: Any) -> list[int]:
        return self.reference_batch([text], **options)[0]

    def genai_tokens(self, text: str, **options: Any) -> list[int]:
        return self.genai_batch([text], **options)[0]

    def reference_batch(self, texts: list[str], **options: Any) -> list[list[int]]:
        """The rows of token ids, followed by the rows of the attention mask."""
        batch = self._refer("hf_tokenizer.encode", texts=texts, options=options)
        return _kept([*batch["tokens"], *batch["mask"]])

    def genai_batch(self, texts: list[str], **options: Any) -> list[list[int]]:
        batch = self._run(DEFAULT, "genai_tokenizer.encode", texts=texts, options=options)
        return [*batch["tokens"], *batch["mask"]]

    def reference_text(self, tokens: list[int], **options: bool) -> str:
        return _kept(str(self._refer("hf_tokenizer.decode", tokens=tokens, **options)))

    def genai_text(self, tokens: list[int], **options: bool) -> str:
        return str(self._run(DEFAULT, "genai_tokenizer.decode", tokens=tokens, **options))

    def reference_chat(self, messages: Messages, **options: Any) -> str:
        function = "hf_tokenizer.render_chat"
        return _kept(str(self._refer(function, messages=messages, options=options)))

    def genai_chat(self, messages: Messages, **options: Any) -> str:
        function = "genai_tokenizer.render_chat"
        return str(self._run(DEFAULT, function, messages=messages, options=options))


def _kept(reference: T) -> T:
    evidence.current().references.append(str(reference))
    return reference
