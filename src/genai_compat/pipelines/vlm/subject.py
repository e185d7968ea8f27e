"""The `vlm` fixture and its requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genai_compat.compare.outputs import Output
from genai_compat.pipelines.generator import TextGenerator, with_length, with_scores
from genai_compat.pipelines.vlm import calls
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
        return call(calls.converse, *parts, _plain(self.turns), arguments, extras)


class VLM(TextGenerator):
    """A vision-language model."""

    def genai(self, request: VisionRequest, backend: Backend = DEFAULT) -> Output:
        """GenAI's answer to each turn, as text with its score."""
        options = self._options(with_scores(request.options), backend)
        rows = self._run(backend, calls.chat, _plain(request.turns), options)
        return self._scored_output(request, backend, rows, options, is_conversation=True)

    def _loader(self, backend: Backend) -> Loader:
        return calls.load_batcher if "batching" in backend.traits else calls.load


def _plain(turns: Sequence[Turn]) -> list[calls.TurnData]:
    return [
        {"text": turn.text, "images": list(turn.images), "videos": list(turn.videos)}
        for turn in turns
    ]


SUBJECT = VLM
