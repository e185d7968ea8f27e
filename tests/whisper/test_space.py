"""Generated cases: pairs of options, refusals, and speech that is cut short."""

import pytest

from genai_compat.compare import assert_same_text
from genai_compat.models.real import WHISPER_TINY
from genai_compat.models.tiny_whisper import WHISPER_RANDOM
from genai_compat.plugin.cases import for_each, for_each_known_fault
from genai_compat.samples.audio import SAMPLE_RATE, recording
from genai_compat.space import covering
from genai_compat.space.choices import Setup, case_of
from genai_compat.subjects import SpeechRequest

RANDOM = Setup("whisper-random", "default")
OWN = ("language", "task", "initial_prompt", "hotwords", "suppress_tokens", "begin_suppress_tokens")


@for_each(covering.pairs(RANDOM))
def test_pairs(check_case, backend, example):
    check_case(example.case)


@for_each(covering.values_of(RANDOM, *OWN, "speech", "max_new_tokens", keywords=True))
def test_value(check_case, backend, example):
    check_case(example.case)


@for_each(covering.refusals(RANDOM, keywords=True))
def test_refusal(check_case, backend, example):
    check_case(example.case)


@pytest.mark.models(WHISPER_RANDOM)
def test_model_says_its_start_token(check_case):
    """With nothing suppressed, a penalty that favours the prompt's tokens brings it out."""
    options = {"suppress_tokens": [0], "repetition_penalty": 0.01, "hotwords": "Thea"}
    options |= {"stop_token_ids": [68], "min_new_tokens": 12, "language": "<|en|>"}
    check_case(case_of(RANDOM, options | {"speech": ("weather", 3.0)}))


@pytest.mark.models(WHISPER_TINY)
@pytest.mark.parametrize("seconds", [7.3, 8.1])
def test_speech_cut_inside_a_word(whisper, seconds):
    """The last sentence has no end, and must be transcribed all the same."""
    audio = recording(11, weather=0, train=6)[: round(seconds * SAMPLE_RATE)]
    request = SpeechRequest(audio, language="<|en|>", return_timestamps=True)
    assert "Please" in whisper.reference(request)[0].text
    assert_same_text(whisper.reference(request), whisper.genai(request))


@for_each_known_fault("whisper")
def test_known_fault(check_case, backend, fault):
    check_case(fault.example, shows=fault.name)


@pytest.mark.models(WHISPER_TINY)
@pytest.mark.requires("transformers>=4.48", reason="earlier releases read short audio only once")
def test_segment_that_the_limit_cuts(whisper):
    """What follows the last closed segment is read again, from that segment's end."""
    audio = recording(11, weather=0, train=6)
    request = SpeechRequest(audio, language="<|en|>", return_timestamps=True, max_new_tokens=20)
    assert "station" in whisper.reference(request)[0].text
    assert_same_text(whisper.reference(request), whisper.genai(request))
