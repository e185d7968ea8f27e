"""The `vlm` fixture and its requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genai_compat.compare.outputs import Output
from genai_compat.pipelines.generator import TextGenerator, with_length, with_scores
from genai_compat.pipelines.vlm import calls, omni_calls
from genai_compat.pipelines.witness import Witness
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.stages.calls import Call, call
from genai_compat.stages.rows import RowData
from genai_compat.stages.runtime import Loader
from genai_compat.stages.workers.hf_text import translated


@dataclass(frozen=True)
class Turn:
    """What the user says and shows in one turn."""

    text: str
    images: Sequence[NDArray[np.uint8]] = ()
    """RGB arrays of height, width and channel."""
    videos: Sequence[NDArray[np.uint8]] = ()
    """The same, with the frame first."""
    sounds: Sequence[NDArray[np.float32]] = ()
    """Mono audio at 16 kHz, for an omni model."""


class VisionRequest:
    """A conversation. Options have the names of GenAI's `GenerationConfig`."""

    def __init__(self, *turns: Turn, **options: Any) -> None:
        self.turns, self.options = turns, with_length(options)

    def but(self, **options: Any) -> "VisionRequest":
        """The same conversation with these options changed."""
        return VisionRequest(*self.turns, **self.options | options)

    def ask(self, witness: Witness) -> Call[list[RowData]]:
        """The call by which transformers answers this request."""
        parts, (arguments, extras) = (
            (witness.model, witness.tokenizer, witness.processor),
            translated(self.options),
        )
        converse = omni_calls.think if witness.pipeline.name == "omni" else calls.converse
        return call(converse, *parts, _plain(self.turns), arguments, extras)


class VLM(TextGenerator):
    """A vision-language model."""

    def genai(self, request: VisionRequest, backend: Backend = DEFAULT) -> Output:
        """GenAI's answer to each turn, as text with its score."""
        options = self._options(with_scores(request.options), backend)
        if any(turn.sounds for turn in request.turns):
            # The pipeline keeps the sound for later requests.
            self.stages.runtime.mark_changed()
        rows = self._run(backend, calls.chat, _plain(request.turns), options)
        return self._scored_output(request, backend, rows, options, is_conversation=True)

    @property
    def speaking(self) -> "Omni":
        """The same omni model in `OmniPipeline`, where it also speaks."""
        return Omni(self.recipe, self.stages)

    def _loader(self, backend: Backend) -> Loader:
        return calls.load_batcher if "batching" in backend.traits else calls.load


class Omni(TextGenerator):
    """It takes one turn. A voice has the names of GenAI's `OmniTalkerSpeechConfig`."""

    def reference_speech(self, request: VisionRequest, voice: dict[str, Any]) -> list[float]:
        """The samples of the answer as transformers speaks it."""
        [turn], length = _plain(request.turns), request.options["max_new_tokens"]

        def question(on: Witness) -> Call[Any]:
            return call(omni_calls.speak, on.model, on.tokenizer, on.processor, turn, length, voice)

        return list(self._ask(question).tolist())

    def genai(
        self,
        request: VisionRequest,
        voice: dict[str, Any] | None,
        backend: Backend = DEFAULT,
        *,
        as_history: bool = False,
    ) -> tuple[Output, list[float]]:
        """GenAI's written answer and, with a voice, the samples of its spoken one."""
        [turn] = _plain(request.turns)
        options = self._options(with_scores(request.options), backend)
        if as_history:
            # It leaves a chat open, and this pipeline has no `finish_chat`.
            self.stages.runtime.mark_changed()
        row, wave = self._run(backend, omni_calls.answer, turn, options, voice, as_history)
        return self._scored_output(request, backend, [row], options), wave.tolist()

    def _loader(self, backend: Backend) -> Loader:
        return omni_calls.load


def _plain(turns: Sequence[Turn]) -> list[calls.TurnData]:
    return list(map(_plain_turn, turns))


def _plain_turn(turn: Turn) -> calls.TurnData:
    seen = calls.TurnData(text=turn.text, images=list(turn.images), videos=list(turn.videos))
    return seen | {"sounds": list(turn.sounds)} if turn.sounds else seen


SUBJECT = VLM
