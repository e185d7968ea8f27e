"""Which decoder the exporter writes decides which runtimes can run it."""

import pytest

from genai_compat.compare import assert_same_text, note
from genai_compat.models.tiny_whisper import WHISPER_RANDOM
from genai_compat.samples.audio import clip
from genai_compat.stages.backends import NPU_STATEFUL, NPU_STATIC
from genai_compat.subjects import SpeechRequest

STATELESS = WHISPER_RANDOM.variant("stateless", export_flags=("--disable-stateful",))
REQUEST = SpeechRequest(clip("weather"), language="<|en|>", task="transcribe", max_new_tokens=24)


@pytest.mark.models(WHISPER_RANDOM, STATELESS)
def test_decoder_layout(whisper):
    inputs = whisper.decoder_inputs()
    note(stateful="beam_idx" in inputs, cache_position="cache_position" in inputs)
    assert_same_text(whisper.reference(REQUEST), whisper.genai(REQUEST))


@pytest.mark.models(WHISPER_RANDOM)
@pytest.mark.parametrize("backend", [NPU_STATEFUL, NPU_STATIC], ids=str)
def test_npu_pipeline_on_the_cpu(whisper, backend):
    assert_same_text(whisper.reference(REQUEST), whisper.genai(REQUEST, backend))
