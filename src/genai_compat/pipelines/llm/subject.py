"""The `llm` fixture and its requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genai_compat.compare.graph import Graph
from genai_compat.compare.outputs import Output
from genai_compat.models.settings import NEUTRAL
from genai_compat.pipelines.generator import DEFAULT_LENGTH, TextGenerator, with_length, with_scores
from genai_compat.pipelines.llm import calls
from genai_compat.pipelines.llm.calls import Message
from genai_compat.pipelines.tokenizer.subject import Tokenizer
from genai_compat.pipelines.witness import Witness
from genai_compat.stages.backends import DEFAULT, F32, Backend
from genai_compat.stages.calls import Call, call
from genai_compat.stages.rows import RowData
from genai_compat.stages.runtime import Loader
from genai_compat.stages.workers import hf_sight, openvino_graph
from genai_compat.stages.workers.hf_text import translated


class TextRequest:
    """A batch of prompts. Options have the names of GenAI's `GenerationConfig`."""

    def __init__(self, *prompts: str, **options: Any) -> None:
        self.prompts, self.options = prompts, with_length(options)

    def but(self, **options: Any) -> "TextRequest":
        """The same request with these options changed."""
        return TextRequest(*self.prompts, **self.options | options)

    def ask(self, witness: Witness) -> Call[list[RowData]]:
        """The call by which transformers answers this request."""
        prompts, (arguments, extras) = list(self.prompts), translated(self.options)
        return call(calls.complete, witness.model, witness.tokenizer, prompts, arguments, extras)


@dataclass(frozen=True)
class TokenRequest:
    """A prompt as token ids, answered greedily under the model's own generation config."""

    prompt: list[int]
    new_tokens: int = DEFAULT_LENGTH
    dropped: Sequence[str] = ()
    """The keys of that config which neither side applies."""
    has_score: bool = False
    """Whether to compare log-probabilities too. No key that is left may change them."""

    def ask(self, witness: Witness) -> Call[list[RowData]]:
        arguments = {key: NEUTRAL.get(key) for key in self.dropped}
        arguments |= {"do_sample": False, "max_new_tokens": self.new_tokens}
        return call(
            calls.complete_ids, witness.model, witness.tokenizer, self.prompt, arguments, {}
        )


class ChatRequest:
    """A conversation, in which each side goes on from its own answers.

    A turn is the user's text, or any message as a dictionary, such as `tool_call` and
    `tool_result` give. The model answers wherever no given message does.
    """

    def __init__(
        self, *turns: str | Message, system: str = "", tools: Sequence[Any] = (), **options: Any
    ) -> None:
        self.turns, self.system, self.tools = turns, system, list(tools)
        self.options = with_length(options)

    def but(self, **options: Any) -> "ChatRequest":
        """The same conversation with these options changed."""
        settings: dict[str, Any] = (
            {"system": self.system, "tools": self.tools} | self.options | options
        )
        return ChatRequest(*self.turns, **settings)

    def ask(self, witness: Witness) -> Call[list[RowData]]:
        """The call by which transformers answers this request."""
        model, tokenizer, (arguments, extras) = (
            witness.model,
            witness.tokenizer,
            translated(self.options),
        )
        return call(calls.converse, model, tokenizer, self.rounds, self.tools, arguments, extras)

    @property
    def rounds(self) -> list[list[Message]]:
        """The messages that come before each of the model's answers."""
        messages = [
            {"role": "user", "content": turn} if isinstance(turn, str) else turn
            for turn in self.turns
        ]
        rounds = [[{"role": "system", "content": self.system}] if self.system else []]
        for message, following in pairwise([*messages, {"role": "user"}]):
            rounds[-1].append(message)
            if message["role"] in ("user", "tool") and following["role"] == "user":
                rounds.append([])
        if not messages or rounds.pop():
            raise ValueError(
                "A conversation must end with the user's turn or with a tool's result."
            )
        return rounds


def tool_call(name: str, **arguments: object) -> Message:
    """A turn of a `ChatRequest`, in which the assistant calls a tool."""
    calling = {"type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": "", "tool_calls": [calling]}


def tool_result(name: str, content: str) -> Message:
    """A turn of a `ChatRequest`, in which a tool answers."""
    return {"role": "tool", "name": name, "content": content}


class LLM(TextGenerator):
    """A language model. Each `genai` method takes a backend as its second argument."""

    @property
    def tokenizer(self) -> Tokenizer:
        """The model's own tokenizer, from the same export."""
        return Tokenizer(self.recipe, self.stages)

    def genai(self, request: TextRequest, backend: Backend = DEFAULT) -> Output:
        """Generate through the interface that takes and returns token ids, with their scores."""
        options = self._options(with_scores(request.options), backend)

        def resume(prompt: list[int], start: list[int]) -> list[int]:
            rest = {
                name: max(0, value - len(start)) if name.endswith("_new_tokens") else value
                for name, value in options.items()
            }
            return self._run(backend, calls.continue_tokens, prompt + start, rest)

        def spell(token: int) -> str:
            return self._run(backend, calls.spell, token)

        rows = self._run(backend, calls.complete_tokens, list(request.prompts), options)
        return self._scored_output(request, backend, rows, options, resume=resume, spell=spell)

    def genai_from_tokens(self, request: TokenRequest, backend: Backend = DEFAULT) -> Output:
        """Generate from given token ids, with no tokenizer or template in between."""
        plain = {"max_new_tokens": request.new_tokens} | (
            {"logprobs": 1} if request.has_score else {}
        )
        options, dropped = self._options(plain, backend), list(request.dropped)

        def resume(prompt: list[int], start: list[int]) -> list[int]:
            rest = options | {"max_new_tokens": request.new_tokens - len(start)}
            return self._run(backend, calls.complete_given, prompt + start, dropped, rest)[0][
                "tokens"
            ]

        def spell(token: int) -> str:
            return self._run(backend, calls.spell, token)

        rows = self._run(backend, calls.complete_given, request.prompt, dropped, options)
        beams = {} if "num_beams" in dropped else self.genai_settings(["num_beams"], backend)
        return self._scored_output(
            request, backend, rows, options | beams, resume=resume, spell=spell
        )

    def genai_by_default(
        self, prompt: str, request: TokenRequest, backend: Backend = DEFAULT, **options: Any
    ) -> Output:
        """`pipe.generate(prompt, **options)`, with GenAI's defaults. `request` is its reference."""
        options |= {"max_new_tokens": request.new_tokens}
        return self._output(request, backend, self._run(backend, calls.answer, prompt, options))

    def genai_strings(self, request: TextRequest, backend: Backend = DEFAULT) -> Output:
        """Generate through the interface that takes and returns text, with no option added."""
        options = self._options(request.options, backend)
        rows = self._run(backend, calls.complete_strings, list(request.prompts), options)
        return self._scored_output(request, backend, rows, options)

    def genai_stream(
        self, request: TextRequest, backend: Backend = DEFAULT, cancel_after: int | None = None
    ) -> Output:
        """Generate with a streamer, which may cancel after some chunks. The row keeps them."""
        (prompt,), options = request.prompts, self._options(request.options, backend)
        rows = self._run(backend, calls.stream, prompt, options, cancel_after)
        return self._scored_output(request, backend, rows, options)

    def genai_chat(self, request: ChatRequest, backend: Backend = DEFAULT) -> Output:
        """Converse between `start_chat` and `finish_chat`, which take only the user's text."""
        turns = [turn for turn in request.turns if isinstance(turn, str)]
        if request.tools or len(turns) < len(request.turns):
            raise ValueError("Tools and given messages need `genai_chat_history`.")
        rows = self._run(
            backend, calls.chat, request.system, turns, self._options(request.options, backend)
        )
        return self._output(request, backend, rows, is_conversation=True)

    def genai_chat_history(self, request: ChatRequest, backend: Backend = DEFAULT) -> Output:
        """Converse by passing a `ChatHistory`."""
        options = self._options(with_scores(request.options), backend) | {
            "apply_chat_template": True
        }
        rows = self._run(backend, calls.chat_with_history, request.rounds, request.tools, options)
        return self._scored_output(request, backend, rows, options, is_conversation=True)

    def reference_logits(self, prompt: str) -> NDArray[np.float32]:
        """The reference's scores for the token after the prompt."""
        return self._ask(lambda on: call(calls.next_token_logits, on.model, on.tokenizer, prompt))

    def effects_of_weights(self, prompt: list[int], answer: list[int]) -> dict[str, float]:
        """How far the reference's scores for this answer move without each weight matrix."""
        return self._ask(lambda on: call(hf_sight.effects, on.model, prompt, answer))

    def stored_graph(self) -> Graph:
        """The inputs and the operations of the export."""
        return self._graph(call(openvino_graph.stored, self._model_file))

    def paged_graph(self) -> Graph:
        """The same, after the conversion to paged attention."""
        return self._graph(call(openvino_graph.paged, self._model_file))

    def compiled_graph(self) -> Graph:
        """The operations that the CPU plugin really runs."""
        return self._graph(call(openvino_graph.compiled, self._model_file, F32))

    @property
    def _model_file(self) -> str:
        return str(self.export / "openvino_model.xml")

    def _loader(self, backend: Backend) -> Loader:
        return calls.load_batcher if "batching" in backend.traits else calls.load

    def _options(self, options: dict[str, Any], backend: Backend) -> dict[str, Any]:
        return {"apply_chat_template": False} | super()._options(options, backend)


SUBJECT = LLM
