import pytest

from genai_compat.compare import assert_same_segments, assert_same_text
from genai_compat.models.real import WHISPER_TINY
from genai_compat.samples.audio import recording
from genai_compat.subjects import SpeechRequest

pytestmark = [pytest.mark.models(WHISPER_TINY), pytest.mark.transformers_dependent]

SHORT = SpeechRequest(recording(11, weather=0, train=6), language="<|en|>", return_timestamps=True)
LONG = SpeechRequest(
    recording(38, weather=0, train=10, library=20, german=33), language="<|en|>", task="transcribe"
)


def test_segments(whisper):
    assert len(whisper.reference(SHORT)[0].segments) > 1
    assert_same_segments(whisper.reference(SHORT), whisper.genai(SHORT))


def test_long_form_text(whisper):
    assert_same_text(whisper.reference(LONG), whisper.genai(LONG))


def test_long_form_segments(whisper):
    request = LONG.but(return_timestamps=True)
    assert whisper.reference(request)[0].segments[-1].end > 30
    assert_same_segments(whisper.reference(request), whisper.genai(request))
