"""Speech recognition."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from genai_compat.compare.graph import Graph
from genai_compat.compare.outputs import Output
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.subjects.base import Generator


class SpeechRequest:
    """Mono audio at 16 kHz. Options have the names of GenAI's `WhisperGenerationConfig`."""

    reference_function = "hf_speech.transcribe"

    def __init__(self, audio: NDArray[np.float32], **options: Any) -> None:
        self.audio, self.options = audio, options

    def but(self, **options: Any) -> "SpeechRequest":
        return SpeechRequest(self.audio, **self.options | options)

    def reference_arguments(self) -> dict[str, object]:
        return {"audio": self.audio, "options": self.options}


class Whisper(Generator):
    def genai(self, request: SpeechRequest, backend: Backend = DEFAULT) -> Output:
        rows = self._run(backend, "genai_media.transcribe", **request.reference_arguments())
        return self._output(request, backend, rows)

    def genai_stream(self, request: SpeechRequest) -> Output:
        rows = self._run(DEFAULT, "genai_media.stream_transcript", **request.reference_arguments())
        return self._output(request, DEFAULT, rows)

    def decoder_inputs(self) -> set[str]:
        """The input names of the decoder, and of the second decoder of a stateless export."""
        graphs = (
            self.stages.runtime.inspect("openvino_graph.stored", path=str(path))
            for path in self.export.glob("openvino_decoder*.xml")
        )
        return {name for graph in graphs for name in msgspec.convert(graph, Graph).inputs}
