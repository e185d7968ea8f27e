"""`ASRPipeline` runs Whisper with a config and results of its own."""

import pytest

from genai_compat.compare import (
    assert_differs,
    assert_equal,
    assert_same_segments,
    assert_same_text,
)
from genai_compat.models.real import WHISPER_TINY
from genai_compat.models.tiny_whisper import WHISPER_RANDOM
from genai_compat.results.format import Fault
from genai_compat.samples.audio import clip, recording
from genai_compat.subjects import SpeechRequest

pytestmark = [
    pytest.mark.models(WHISPER_RANDOM),
    pytest.mark.requires("openvino-genai>=2026.3", reason="the pipeline came with 2026.3"),
]

ENGLISH = SpeechRequest(clip("weather"), language="<|en|>", task="transcribe", max_new_tokens=24)
GERMAN = SpeechRequest(clip("german"), language="<|de|>", task="transcribe", max_new_tokens=24)
CHANGES = {
    "language": {"language": "<|en|>"},
    "task": {"task": "translate"},
    "length": {"max_new_tokens": 3},
    "beams": {"task": "translate", "num_beams": 3},
}


def test_transcript(whisper):
    other = SpeechRequest(clip("train"), **ENGLISH.options)
    assert_differs(whisper.reference(other), whisper.reference(ENGLISH))
    assert_same_text(whisper.reference(ENGLISH), whisper.in_asr_pipeline.genai(ENGLISH))


@pytest.mark.parametrize("name", CHANGES)
def test_option(whisper, name):
    request = GERMAN.but(**CHANGES[name])
    assert_differs(whisper.reference(GERMAN), whisper.reference(request))
    assert_same_text(whisper.reference(request), whisper.in_asr_pipeline.genai(request))


def test_streaming(whisper):
    streamed = "".join(whisper.in_asr_pipeline.genai_stream(ENGLISH).rows[0].chunks)
    assert_equal(whisper.reference(ENGLISH)[0].text, streamed, Fault.RUNTIME)


@pytest.mark.models(WHISPER_TINY)
def test_segments(whisper):
    audio = recording(11, weather=0, train=6)
    request = SpeechRequest(audio, language="<|en|>", return_timestamps=True)
    assert_same_segments(whisper.reference(request), whisper.in_asr_pipeline.genai(request))
