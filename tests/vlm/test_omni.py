"""Hearing and speaking. test_architectures.py has this model's pictures and videos."""

import numpy as np
import pytest

from genai_compat.compare import assert_close, assert_differs, assert_equal, assert_same_text
from genai_compat.models.tiny_omni import QWEN3_OMNI
from genai_compat.results.format import Fault
from genai_compat.samples.audio import SAMPLE_RATE, clip, recording
from genai_compat.samples.pictures import picture
from genai_compat.stages.backends import PAGED
from genai_compat.subjects import Turn, VisionRequest

pytestmark = pytest.mark.models(QWEN3_OMNI)

SECOND = clip("weather")[:SAMPLE_RATE]
SOUNDS = {
    "one-chunk": [SECOND],
    "two-windows": [recording(11, weather=0, train=6)],
    "two-sounds": [SECOND, clip("train")[:37_123]],
}
HELLO = VisionRequest(Turn("Say hello."), max_new_tokens=12)
# A picture of one token has one position, whatever the order of its axes.
PICTURE = VisionRequest(Turn("What is this?", [picture(1, 32, 32)]), max_new_tokens=12)
# The speech ends before the text, whose last token transformers takes for the end mark and drops.
VOICE = {"speaker": "ethan", "max_new_tokens": 8, "talker_repetition_penalty": 1.0}
VOICES = {"speaker": {"speaker": "chelsie"}, "penalty": {"talker_repetition_penalty": 0.3}}
TOLERANCE = 1e-4


def hearing(*sounds):
    return VisionRequest(Turn("Who is it?", sounds=sounds), max_new_tokens=8)


def assert_sounds_different(left, right):
    assert len(left) != len(right) or not np.allclose(left, right, atol=10 * TOLERANCE)


@pytest.mark.parametrize("name", SOUNDS)
def test_sound(vlm, name):
    request, silent = hearing(*SOUNDS[name]), hearing(*(0 * sound for sound in SOUNDS[name]))
    assert_differs(vlm.reference(silent), vlm.reference(request))
    assert_same_text(vlm.reference(request), vlm.genai(request))


def test_sound_is_forgotten(vlm):
    vlm.genai(hearing(SECOND))
    assert_same_text(vlm.reference(HELLO), vlm.genai(HELLO))


def test_silent_answer(vlm):
    written, spoken = vlm.speaking.genai(PICTURE, None)
    assert_same_text(vlm.reference(PICTURE), written)
    assert_equal([], spoken, Fault.RUNTIME)


@pytest.mark.parametrize("name", ["text", "picture"])
def test_spoken_answer(vlm, name):
    expected = {each: vlm.speaking.reference_speech(each, VOICE) for each in (HELLO, PICTURE)}
    assert_sounds_different(*expected.values())
    request = HELLO if name == "text" else PICTURE
    written, spoken = vlm.speaking.genai(request, VOICE)
    assert_same_text(vlm.reference(request), written)
    assert_close(expected[request], spoken, TOLERANCE)


@pytest.mark.parametrize("name", VOICES)
def test_voice(vlm, name):
    voice = VOICE | VOICES[name]
    expected = vlm.speaking.reference_speech(HELLO, voice)
    assert_sounds_different(vlm.speaking.reference_speech(HELLO, VOICE), expected)
    assert_close(expected, vlm.speaking.genai(HELLO, voice)[1], TOLERANCE)


def test_speech_leaves_the_text_of_a_history(vlm):
    written, _ = vlm.speaking.genai(PICTURE, VOICE, as_history=True)
    assert_same_text(vlm.reference(PICTURE), written)


def test_spoken_answer_to_a_history(vlm):
    _, spoken = vlm.speaking.genai(PICTURE, VOICE, as_history=True)
    assert_close(vlm.speaking.reference_speech(PICTURE, VOICE), spoken, TOLERANCE)


def test_named_attention(vlm):
    """The pipeline's own error message advises this property."""
    written, _ = vlm.speaking.genai(HELLO, None, PAGED)
    assert_same_text(vlm.reference(HELLO), written)
