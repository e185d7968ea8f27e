"""Vision-language models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genai_compat.compare.outputs import Output
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.subjects.base import Generator
from genai_compat.subjects.llm import with_length


@dataclass(frozen=True)
class Turn:
    text: str
    images: Sequence[NDArray[np.uint8]] = ()
    """RGB arrays of height, width and channel."""
    videos: Sequence[NDArray[np.uint8]] = ()
    """The same, with the frame first."""


class VisionRequest:
    reference_function = "hf_vision.chat"

    def __init__(self, *turns: Turn, **options: Any) -> None:
        self.turns, self.options = turns, with_length(options)

    def reference_arguments(self) -> dict[str, object]:
        return {"turns": [vars(turn) for turn in self.turns], "options": self.options}


class VLM(Generator):
    def genai(self, request: VisionRequest, backend: Backend = DEFAULT) -> Output:
        rows = self._run(backend, "genai_media.chat", **request.reference_arguments())
        return self._output(request, backend, rows, is_conversation=True)
