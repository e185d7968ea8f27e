"""How far answers move at the precision and the weight formats that people ship."""

import pytest

from genai_compat.compare.wwb import THRESHOLDS, assert_within
from genai_compat.models.real import SMOLLM2, SMOLLM2_INT4, SMOLLM2_INT8
from genai_compat.samples.questions import QUESTIONS
from genai_compat.stages.backends import DEFAULT_PRECISION
from genai_compat.subjects import ChatRequest, TextRequest

pytestmark = pytest.mark.models(SMOLLM2, SMOLLM2_INT8, SMOLLM2_INT4)

ASKED = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"


def test_answers(llm):
    request = TextRequest(*map(ASKED.format, QUESTIONS), max_new_tokens=20)
    scores = llm.scores(llm.reference(request), llm.genai(request, DEFAULT_PRECISION))
    assert_within(scores, THRESHOLDS[llm.recipe.weight_format])


def test_chat(llm):
    scores = []
    for turns in (QUESTIONS[:2], QUESTIONS[2:4], QUESTIONS[4:6]):
        request = ChatRequest(*turns, max_new_tokens=16)
        scores += llm.scores(llm.reference(request), llm.genai_chat(request, DEFAULT_PRECISION))
    assert_within(scores, THRESHOLDS[llm.recipe.weight_format])
