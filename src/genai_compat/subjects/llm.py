"""Language models."""

import json
from typing import Any

import msgspec

from genai_compat.compare import evidence
from genai_compat.compare.graph import Graph
from genai_compat.compare.outputs import Output
from genai_compat.stages.backends import DEFAULT, F32, Backend
from genai_compat.subjects.base import Generator

DEFAULT_LENGTH = 24


def with_length(options: dict[str, Any]) -> dict[str, Any]:
    return options if "max_length" in options else {"max_new_tokens": DEFAULT_LENGTH} | options


class TextRequest:
    """A batch of prompts. Options have the names of GenAI's `GenerationConfig`."""

    reference_function = "hf_text.complete"

    def __init__(self, *prompts: str, **options: Any) -> None:
        self.prompts, self.options = prompts, with_length(options)

    def but(self, **options: Any) -> "TextRequest":
        return TextRequest(*self.prompts, **self.options | options)

    def reference_arguments(self) -> dict[str, object]:
        return {"prompts": self.prompts, "options": self.options}


class ChatRequest:
    """The user's turns of a conversation. Each side goes on from its own answers."""

    reference_function = "hf_text.chat"

    def __init__(self, *turns: str, system: str = "", **options: Any) -> None:
        self.turns, self.system, self.options = turns, system, with_length(options)

    def reference_arguments(self) -> dict[str, object]:
        return {"system": self.system, "turns": self.turns, "options": self.options}


class LLM(Generator):
    @property
    def has_chat_template(self) -> bool:
        config = self.checkpoint / "tokenizer_config.json"
        in_config = config.exists() and json.loads(config.read_bytes()).get("chat_template")
        return bool(in_config or (self.checkpoint / "chat_template.jinja").exists())

    def genai(self, request: TextRequest, backend: Backend = DEFAULT) -> Output:
        """Generate through the interface that takes and returns token ids."""
        options = request.options | backend.options

        def resume(prompt: list[int], start: list[int]) -> list[int]:
            rest = {
                name: max(0, value - len(start)) if name.endswith("_new_tokens") else value
                for name, value in options.items()
            }
            function = "genai_text.continue_tokens"
            return list(self._run(backend, function, tokens=prompt + start, options=rest))

        def spell(token: int) -> str:
            return str(self._run(backend, "genai_text.spell", token=token))

        function = "genai_text.complete_tokens"
        rows = self._run(backend, function, prompts=request.prompts, options=options)
        return self._output(request, backend, rows, resume=resume, spell=spell)

    def genai_strings(self, request: TextRequest, backend: Backend = DEFAULT) -> Output:
        """Generate through the interface that takes and returns text."""
        options = request.options | backend.options
        function = "genai_text.complete_strings"
        rows = self._run(backend, function, prompts=request.prompts, options=options)
        return self._output(request, backend, rows)

    def genai_stream(
        self, request: TextRequest, backend: Backend = DEFAULT, cancel_after: int | None = None
    ) -> Output:
        (prompt,) = request.prompts
        arguments = {"prompt": prompt, "options": request.options, "cancel_after": cancel_after}
        return self._output(request, backend, self._run(backend, "genai_text.stream", **arguments))

    def genai_chat(self, request: ChatRequest, backend: Backend = DEFAULT) -> Output:
        """Converse between `start_chat` and `finish_chat`."""
        rows = self._run(backend, "genai_text.chat", **request.reference_arguments())
        return self._output(request, backend, rows, is_conversation=True)

    def genai_chat_history(self, request: ChatRequest, backend: Backend = DEFAULT) -> Output:
        """Converse by passing a `ChatHistory`."""
        rows = self._run(backend, "genai_text.chat_with_history", **request.reference_arguments())
        return self._output(request, backend, rows, is_conversation=True)

    def reference_logits(self, prompt: str) -> list[float]:
        """The reference's scores for the token after the prompt."""
        return list(self._refer("hf_text.next_token_logits", prompt=prompt))

    def stored_graph(self) -> Graph:
        return self._graph("stored")

    def paged_graph(self) -> Graph:
        return self._graph("paged")

    def compiled_graph(self) -> Graph:
        return self._graph("compiled", properties=F32)

    def _graph(self, view: str, **arguments: object) -> Graph:
        path = str(self.export / "openvino_model.xml")
        counts = self.stages.runtime.inspect(f"openvino_graph.{view}", path=path, **arguments)
        evidence.current().examined = True
        return msgspec.convert(counts, Graph)
