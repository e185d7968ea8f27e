"""The core comparisons for a user's own model. `genai-compat check` runs them."""

import json

import pytest

from genai_compat.compare import assert_close, assert_same_text, assert_same_tokens
from genai_compat.compare.wwb import THRESHOLDS, WORD_ERROR_RATES, assert_within, word_error_rate
from genai_compat.samples.audio import SCRIPTS, clip
from genai_compat.samples.pictures import flat_picture, picture
from genai_compat.stages.backends import DEFAULT, DEFAULT_PRECISION
from genai_compat.subjects import ChatRequest, SpeechRequest, TextRequest, Turn, VisionRequest

each_precision = pytest.mark.parametrize(
    "backend", [DEFAULT, DEFAULT_PRECISION], ids=["f32", "default"]
)


@pytest.fixture
def speech(whisper):
    """Left without a task, the reference omits its token. An English-only model refuses one."""
    config = json.loads((whisper.export / "generation_config.json").read_bytes())
    task = {"task": "transcribe"} if config.get("is_multilingual") else {}
    return [SpeechRequest(clip(name), max_new_tokens=32, **task) for name in SCRIPTS]


@pytest.mark.exact
def test_greedy(llm, prompts):
    for request in map(TextRequest, prompts):
        assert_same_tokens(llm.reference(request), llm.genai(request))


@pytest.mark.exact
def test_beams(llm, prompts):
    request = TextRequest(prompts[0], num_beams=3, max_new_tokens=12)
    assert_same_tokens(llm.reference(request), llm.genai(request))


@each_precision
def test_answers(llm, prompts, backend):
    scores = []
    for prompt in prompts:
        if llm.has_chat_template:
            request = ChatRequest(prompt)
            scores += llm.scores(llm.reference(request), llm.genai_chat(request, backend))
        else:
            request = TextRequest(prompt)
            scores += llm.scores(llm.reference(request), llm.genai(request, backend))
    assert_within(scores, THRESHOLDS[llm.recipe.weight_format])


@pytest.mark.exact
def test_chat(llm, prompts):
    if llm.has_chat_template:
        request = ChatRequest(*prompts[:2])
        assert_same_text(llm.reference(request), llm.genai_chat(request))
    else:
        request = TextRequest(prompts[0])
        assert_same_text(llm.reference(request), llm.genai_strings(request))


@pytest.mark.exact
def test_picture(vlm, prompts):
    request = VisionRequest(Turn(prompts[0], [flat_picture(448, 672)]))
    assert_same_text(vlm.reference(request), vlm.genai(request))


@each_precision
def test_answers_about_pictures(vlm, prompts, backend):
    scores = []
    for seed, prompt in enumerate(prompts):
        request = VisionRequest(Turn(prompt, [picture(seed, 448, 672)]))
        scores += vlm.scores(vlm.reference(request), vlm.genai(request, backend))
    assert_within(scores, THRESHOLDS[vlm.recipe.weight_format])


@pytest.mark.exact
def test_transcript(whisper, speech):
    for request in speech:
        assert_same_text(whisper.reference(request), whisper.genai(request))


@each_precision
def test_word_error_rate(whisper, speech, backend):
    expected = [whisper.reference(request)[0].text for request in speech]
    actual = [whisper.genai(request, backend).texts[0] for request in speech]
    allowed = WORD_ERROR_RATES[whisper.recipe.weight_format]
    assert_close(0, word_error_rate(expected, actual), allowed)


@each_precision
@pytest.mark.unreferenced
def test_llm_generates(llm, prompts, backend):
    assert llm.genai(TextRequest(prompts[0]), backend).rows[0].tokens


@each_precision
@pytest.mark.unreferenced
def test_vlm_generates(vlm, prompts, backend):
    assert vlm.genai(VisionRequest(Turn(prompts[0], [picture(0)])), backend).texts[0]


@each_precision
@pytest.mark.unreferenced
def test_whisper_generates(whisper, speech, backend):
    assert whisper.genai(speech[0], backend).texts[0]
