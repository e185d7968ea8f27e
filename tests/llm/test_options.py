"""Penalties, echo and the chat template."""

import pytest

from genai_compat.compare import assert_differs, assert_same_text, assert_same_tokens
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.models(LLAMA, SMOLLM2)

PLAIN = TextRequest("A cat and a dog met a cow. Then", max_new_tokens=16)


@pytest.mark.parametrize("penalty", [0.6, 1.8])
def test_repetition_penalty(llm, penalty):
    request = PLAIN.but(repetition_penalty=penalty)
    assert_differs(llm.reference(PLAIN), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request))


@pytest.mark.requires("openvino-genai>=2026.2", reason="earlier scores include the penalty")
def test_scores_leave_out_the_penalty(llm):
    request = PLAIN.but(repetition_penalty=1.8, logprobs=1)
    assert_differs(llm.reference(PLAIN), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request))


def test_no_repeat_ngram_without_beams(llm):
    repetitive = PLAIN.but(repetition_penalty=0.6)
    request = repetitive.but(no_repeat_ngram_size=2)
    assert_differs(llm.reference(repetitive), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request))


@pytest.mark.requires("openvino-genai>=2025.1", reason="it needs paged attention as the default")
def test_echo(llm):
    request = PLAIN.but(echo=True, max_new_tokens=6)
    assert_differs(llm.reference(request.but(echo=False)), llm.reference(request))
    assert_same_text(llm.reference(request), llm.genai_strings(request))


@pytest.mark.requires("openvino-genai>=2025.1", reason="the option came with 2025.1")
def test_apply_chat_template(llm):
    request = PLAIN.but(apply_chat_template=True)
    assert_differs(llm.reference(PLAIN), llm.reference(request))
    assert_same_text(llm.reference(request), llm.genai_strings(request))
