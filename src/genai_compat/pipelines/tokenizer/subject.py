"""The `tokenizer` fixture."""

from typing import Any, TypeVar

from genai_compat.compare import evidence
from genai_compat.pipelines.subject import Question, Subject
from genai_compat.pipelines.tokenizer import calls
from genai_compat.pipelines.witness import Witness
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.stages.calls import Call, call
from genai_compat.stages.runtime import Loader

T = TypeVar("T")
Messages = list[dict[str, Any]]


class Tokenizer(Subject):
    """The tokenizer of any model. Options have the names that GenAI's `Tokenizer` gives them."""

    def file_tokens(self, text: str) -> list[int]:
        """The ids by the model's own tokenizer.json, which no release of transformers touches."""

        def question(witness: Witness) -> Call[list[list[int]]]:
            tokenizer = call(calls.load_file, witness.checkpoint).kept("tokenizer.json")
            return call(calls.file_encode, tokenizer, text)

        tokens, _mask = self._ask(question)
        evidence.current().references.append(str(tokens))
        return tokens

    def bare_file_tokens(self, text: str) -> list[int]:
        """The same without special tokens around the text, which other files may decide."""

        def question(witness: Witness) -> Call[list[int]]:
            tokenizer = call(calls.load_file, witness.checkpoint).kept("tokenizer.json")
            return call(calls.file_encode_bare, tokenizer, text)

        return self._ask(question)

    def faithful_tokens(self, text: str, *, add_special_tokens: bool) -> list[int]:
        """The ids by transformers, unless it splits the text otherwise than tokenizer.json does."""
        if (self.checkpoint / "tokenizer.json").exists():
            bare = self.bare_file_tokens(text)
            if bare != self.reference_tokens(text, add_special_tokens=False):
                return self.file_tokens(text) if add_special_tokens else bare
        return self.reference_tokens(text, add_special_tokens=add_special_tokens)

    def reference_tokens(self, text: str, **options: Any) -> list[int]:
        """The ids by transformers."""
        return self.reference_batch([text], **options)[0]

    def genai_tokens(self, text: str, **options: Any) -> list[int]:
        """The ids by GenAI."""
        return self.genai_batch([text], **options)[0]

    def reference_batch(self, texts: list[str], **options: Any) -> list[list[int]]:
        """The rows of token ids, followed by the rows of the attention mask."""
        return self._noted(lambda on: call(calls.reference_encode, on.tokenizer, texts, options))

    def genai_batch(self, texts: list[str], **options: Any) -> list[list[int]]:
        """The same by GenAI."""
        return self._run(DEFAULT, calls.encode, texts, options)

    def reference_text(self, tokens: list[int], *, skip_special_tokens: bool) -> str:
        """The ids, decoded by transformers."""
        return self._noted(lambda on: call(calls.decode, on.tokenizer, tokens, skip_special_tokens))

    def genai_text(self, tokens: list[int], *, skip_special_tokens: bool) -> str:
        """The ids, decoded by GenAI."""
        return self._run(DEFAULT, calls.decode, tokens, skip_special_tokens)

    def reference_chat(self, messages: Messages, **options: Any) -> str:
        """The prompt that transformers renders from the chat template."""
        return self._noted(lambda on: call(calls.reference_render, on.tokenizer, messages, options))

    def reference_prompt(self, messages: Messages, tools: list[Any], day: str = "") -> str | None:
        """The same up to the model's turn, or None if the template refuses the conversation.

        Give today's `day` for a template that prints the date.
        """
        return self._ask(lambda on: call(calls.render_today, on.tokenizer, messages, tools, day))

    def genai_chat(self, messages: Messages, **options: Any) -> str:
        """The prompt that GenAI renders."""
        return self._run(DEFAULT, calls.render, messages, options)

    def _noted(self, question: Question[T]) -> T:
        answer = self._ask(question)
        evidence.current().references.append(str(answer))
        return answer

    def _loader(self, backend: Backend) -> Loader:
        return calls.load


SUBJECT = Tokenizer
