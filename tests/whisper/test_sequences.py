"""Every ordered pair of steps on one pipeline. docs/sequences.md explains the method."""

import pytest

from genai_compat.models.tiny_whisper import WHISPER_RANDOM
from genai_compat.pipelines.sequences import Move, assert_each_answer_is_right, walk
from genai_compat.samples.audio import clip
from genai_compat.stages.backends import DEFAULT
from genai_compat.subjects import SpeechRequest

AUDIO = {name: clip(name)[:16_000] for name in ("weather", "german")}
OPTIONS = {"max_new_tokens": 6, "task": "transcribe"}


def heard(name, language="<|en|>", options=None, **how):
    options = (options or {}) | ({"language": language} if language else {})
    return [Move("audio", options, media=(name,), prompts=(), **how)]


STEPS = {
    "english": heard("weather"),
    "keywords": heard("german", "<|de|>", {"task": "translate"}, options_as="keywords"),
    "detected": heard("german", None, streamer="RUNNING"),
    "cancelled": heard("german", options={"max_new_tokens": 100}, streamer="CANCEL"),
    "refused": heard("german", "<|xx|>", raises=True),
    "default-config": heard("weather", "<|de|>", options_as="default"),
    "beams": heard("german", options={"num_beams": 2}),
}


@pytest.mark.models(WHISPER_RANDOM)
@pytest.mark.requires("openvino-genai>=2025.1", reason="a streamer can cancel from 2025.1")
@pytest.mark.parametrize("step", STEPS)
def test_pairs(whisper, step):
    def oracle(move, _chat):
        return whisper.reference(SpeechRequest(AUDIO[move.media[0]], **move.options))

    assert_each_answer_is_right(whisper, DEFAULT, walk(STEPS, step), oracle, OPTIONS, AUDIO)
