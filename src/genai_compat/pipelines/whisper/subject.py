"""The `whisper` fixture and its requests."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from genai_compat.compare.outputs import Output
from genai_compat.pipelines.generator import Generator
from genai_compat.pipelines.whisper import calls
from genai_compat.pipelines.witness import Witness
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.stages.calls import Call, call
from genai_compat.stages.rows import RowData
from genai_compat.stages.runtime import Loader
from genai_compat.stages.workers import openvino_graph


class SpeechRequest:
    """Mono audio at 16 kHz. Options have the names of GenAI's `WhisperGenerationConfig`."""

    def __init__(self, audio: NDArray[np.float32], **options: Any) -> None:
        self.audio, self.options = audio, options

    def but(self, **options: Any) -> "SpeechRequest":
        """The same audio with these options changed."""
        return SpeechRequest(self.audio, **self.options | options)

    def ask(self, witness: Witness) -> Call[list[RowData]]:
        """The call by which transformers answers this request."""
        parts = witness.model, witness.tokenizer, witness.feature_extractor
        return call(calls.recognize, *parts, self.audio, self.options)


class Whisper(Generator):
    """A speech recognizer."""

    def genai(self, request: SpeechRequest, backend: Backend = DEFAULT) -> Output:
        """GenAI's transcript, with its timed segments if the request asks for them."""
        rows = self._run(
            backend, calls.transcribe, request.audio, request.options | backend.options
        )
        return self._output(request, backend, rows)

    def genai_stream(self, request: SpeechRequest, backend: Backend = DEFAULT) -> Output:
        """The same with a streamer. The row has the `chunks`."""
        rows = self._run(backend, calls.stream, request.audio, request.options | backend.options)
        return self._output(request, backend, rows)

    def decoder_inputs(self) -> set[str]:
        """The input names of the decoder, and of the second decoder of a stateless export."""
        paths = self.export.glob("openvino_decoder*.xml")
        graphs = (self._graph(call(openvino_graph.stored, str(path))) for path in paths)
        return {name for graph in graphs for name in graph.inputs}

    @property
    def in_asr_pipeline(self) -> "Whisper":
        """The same export in `ASRPipeline`, and not in `WhisperPipeline`."""
        return _InASRPipeline(self.recipe, self.stages)


class _InASRPipeline(Whisper):
    def _loader(self, backend: Backend) -> Loader:
        return calls.load_asr


SUBJECT = Whisper
