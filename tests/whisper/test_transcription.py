import pytest

from genai_compat.compare import assert_differs, assert_equal, assert_same_text
from genai_compat.models.real import WHISPER_TINY
from genai_compat.models.tiny_whisper import WHISPER_RANDOM
from genai_compat.results.format import Fault
from genai_compat.samples.audio import clip, recording, silence
from genai_compat.subjects import SpeechRequest

pytestmark = pytest.mark.models(WHISPER_TINY)

ENGLISH = SpeechRequest(clip("weather"), language="<|en|>", task="transcribe", max_new_tokens=24)
GERMAN = SpeechRequest(clip("german"), language="<|de|>", task="transcribe", max_new_tokens=24)


@pytest.mark.models(WHISPER_RANDOM, WHISPER_TINY)
def test_short(whisper):
    other = SpeechRequest(clip("train"), **ENGLISH.options)
    assert_differs(whisper.reference(other), whisper.reference(ENGLISH))
    assert_same_text(whisper.reference(ENGLISH), whisper.genai(ENGLISH))


def test_exactly_30_seconds(whisper):
    request = SpeechRequest(recording(30, weather=1, train=26), language="<|en|>")
    assert_same_text(whisper.reference(request), whisper.genai(request))


def test_silence(whisper):
    request = SpeechRequest(silence(3), **ENGLISH.options)
    assert_same_text(whisper.reference(request), whisper.genai(request))


@pytest.mark.parametrize("language", ["<|de|>", "de", "german"])
def test_language_given(whisper, language):
    request = GERMAN.but(language=language)
    assert_differs(whisper.reference(GERMAN.but(language="<|en|>")), whisper.reference(request))
    assert_same_text(whisper.reference(request), whisper.genai(request))


@pytest.mark.parametrize("name", ["weather", "german"])
def test_language_detected(whisper, name):
    request = SpeechRequest(clip(name), task="transcribe", max_new_tokens=24)
    assert_same_text(whisper.reference(request), whisper.genai(request))


@pytest.mark.models(WHISPER_RANDOM, WHISPER_TINY)
def test_translation(whisper):
    request = GERMAN.but(task="translate")
    assert_differs(whisper.reference(GERMAN), whisper.reference(request))
    assert_same_text(whisper.reference(request), whisper.genai(request))


@pytest.mark.models(WHISPER_RANDOM, WHISPER_TINY)
@pytest.mark.requires("openvino-genai>=2025.1", reason="Whisper got beam search in 2025.1")
def test_beams(whisper):
    request = GERMAN.but(task="translate", num_beams=3)
    greedy = request.but(num_beams=1)
    assert_differs(whisper.reference(greedy), whisper.reference(request))
    # On a stateless decoder the beams go wrong only after a greedy request.
    for each in (greedy, request):
        assert_same_text(whisper.reference(each), whisper.genai(each))


def test_initial_prompt(whisper):
    request = ENGLISH.but(initial_prompt="all in lower case and with no full stops")
    assert_differs(whisper.reference(ENGLISH), whisper.reference(request))
    assert_same_text(whisper.reference(request), whisper.genai(request))


@pytest.mark.models(WHISPER_RANDOM, WHISPER_TINY)
def test_streaming(whisper):
    streamed = "".join(whisper.genai_stream(ENGLISH).rows[0].chunks)
    assert_equal(whisper.reference(ENGLISH)[0].text, streamed, Fault.RUNTIME)
