"""The `tokenizer` fixture."""

from typing import Any, TypeVar

from genai_compat.compare import evidence
from genai_compat.models.recipe import Tiny
from genai_compat.pipelines.subject import Question, Subject
from genai_compat.pipelines.tokenizer import calls
from genai_compat.pipelines.tokenizer.vocabularies import pieces_of
from genai_compat.pipelines.witness import Witness
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.stages.calls import call
from genai_compat.stages.runtime import Loader

T = TypeVar("T")
Messages = list[dict[str, Any]]
Rows = dict[str, list[int]]
Texts = dict[str, str]
Chats = dict[str, dict[str, Any]]
"""The arguments of GenAI's `apply_chat_template`, by the name of the case."""

_FOR_PAIRS = Backend("pairs")


class Tokenizer(Subject):
    """The tokenizer of any model. Options have the names that GenAI's `Tokenizer` gives them."""

    def file_tokens(self, text: str) -> list[int]:
        """The ids by the model's own tokenizer.json, which no release of transformers touches."""
        tokens, _mask = self._ask(lambda on: call(calls.file_encode, _file(on), text))
        evidence.current().references.append(str(tokens))
        return tokens

    def bare_file_tokens(self, text: str) -> list[int]:
        """The same without special tokens around the text, which other files may decide."""
        return self._ask(lambda on: call(calls.file_encode_bare, _file(on), text))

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

    # Many named cases in one call, for `assert_same_answers`

    def file_rows(self, texts: Texts) -> Rows:
        """The ids of each text by tokenizer.json."""
        return self._noted(lambda on: call(calls.file_encode_each, _file(on), texts))

    def reference_rows(self, texts: Texts) -> Rows:
        """The ids of each text by transformers."""
        return self._noted(lambda on: call(calls.reference_encode_each, on.tokenizer, texts))

    def genai_rows(self, texts: Texts) -> Rows:
        """The ids of each text by GenAI."""
        return self._run(DEFAULT, calls.encode_each, texts)

    def spelled(self, rows: Rows) -> Texts:
        """Each row as "on|e|▁t|wo". A token of a trained model is shown by its id."""
        checkpoint = self.recipe.checkpoint
        pieces = pieces_of(checkpoint.files) if isinstance(checkpoint, Tiny) else {}
        return {
            name: "|".join(pieces.get(token, f"[{token}]") for token in row)
            for name, row in rows.items()
        }

    def file_texts(self, rows: Rows, *, skip_special_tokens: bool) -> Texts:
        """Each row, decoded by tokenizer.json."""
        return self._noted(lambda on: call(calls.decode_each, _file(on), rows, skip_special_tokens))

    def sentencepiece_texts(self, rows: Rows) -> Texts:
        """Each row, decoded by SentencePiece from spiece.model. It skips special tokens."""
        return self._noted(lambda on: call(calls.sentencepiece_decode_each, on.checkpoint, rows))

    def reference_texts(self, rows: Rows, *, skip_special_tokens: bool) -> Texts:
        """Each row, decoded by transformers."""
        skip = skip_special_tokens
        return self._noted(lambda on: call(calls.decode_each, on.tokenizer, rows, skip))

    def genai_texts(self, rows: Rows, *, skip_special_tokens: bool) -> Texts:
        """Each row, decoded by GenAI."""
        return self._run(DEFAULT, calls.decode_each, rows, skip_special_tokens)

    def genai_batch_texts(self, rows: Rows, *, as_tensor: bool, **options: Any) -> Texts:
        """The rows, decoded by GenAI in one call."""
        texts = self._run(DEFAULT, calls.decode_batch, list(rows.values()), as_tensor, options)
        return dict(zip(rows, texts, strict=True))

    def genai_streams(
        self, rows: Rows, step: int = 1, after: list[int] | None = None, **parameters: Any
    ) -> Texts:
        """Each row's chunks, joined, from a `TextStreamer` that has ended the row `after`."""
        return self._run(DEFAULT, calls.stream_each, rows, step, after, parameters)

    def reference_tensors(self, *inputs: Any, **options: Any) -> Texts:
        """The tensors, by name, that transformers gives for these arguments of GenAI's `encode`."""
        given = list(inputs)
        found = self._noted(lambda on: call(calls.reference_tensors, on.tokenizer, given, options))
        return _written(found)

    def genai_tensors(self, *inputs: Any, **options: Any) -> Texts:
        """The tensors of GenAI's `encode(*inputs, **options)`, by name."""
        are_pairs = len(inputs) > 1 or any(isinstance(row, list) for row in inputs[0])
        backend = _FOR_PAIRS if are_pairs else DEFAULT
        return _written(self._run(backend, calls.tensors, list(inputs), options))

    def reference_special_tokens(self) -> Texts:
        """The text and the id of the start, end and padding tokens, by transformers."""
        return _written(self._noted(lambda on: call(calls.reference_special_tokens, on.tokenizer)))

    def genai_special_tokens(self, *names: str) -> Texts:
        """The same by GenAI, for names such as "eos_token_id"."""
        return _written(self._run(DEFAULT, calls.special_tokens, list(names)))

    def reference_chats(self, chats: Chats, template: str = "") -> Texts:
        """Each prompt by transformers, from this template or the tokenizer's own, or `RAISES`."""
        return self._noted(
            lambda on: call(calls.reference_render_each, on.tokenizer, template, chats)
        )

    def genai_chats(self, chats: Chats, template: str = "") -> Texts:
        """Each prompt by GenAI, or `RAISES` and the error."""
        return self._run(DEFAULT, calls.render_each, template, chats)

    def genai_chat_beside(self, files: Texts, chat: dict[str, Any]) -> str:
        """GenAI's prompt, where only these files stand beside the converted tokenizer."""
        return self._run(DEFAULT, calls.render_beside, str(self.export), files, chat)

    def genai_arguments(self, method: str) -> list[str]:
        """The names of the arguments that this method of GenAI's `Tokenizer` takes."""
        return self._run(DEFAULT, calls.argument_names, method)

    def _noted(self, question: Question[T]) -> T:
        answer = self._ask(question)
        evidence.current().references.append(str(answer))
        return answer

    def _loader(self, backend: Backend) -> Loader:
        return calls.load_for_pairs if backend is _FOR_PAIRS else calls.load


def _file(witness: Witness) -> Any:
    return call(calls.load_file, witness.checkpoint).kept("tokenizer.json")


def _written(values: dict[str, Any]) -> Texts:
    return {name: str(value) for name, value in values.items()}


SUBJECT = Tokenizer
