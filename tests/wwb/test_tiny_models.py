"""In f32 the answers do not move at all. Below it, a tiny model's rounding drowns its answer."""

import pytest

from genai_compat.compare.wwb import UNMOVED, assert_within
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.models.tiny_vlms import LLAVA
from genai_compat.samples.pictures import picture
from genai_compat.samples.questions import QUESTIONS
from genai_compat.subjects import TextRequest, Turn, VisionRequest


@pytest.mark.models(LLAMA)
def test_text(llm):
    request = TextRequest(*QUESTIONS)
    assert_within(llm.scores(llm.reference(request), llm.genai(request)), UNMOVED)


@pytest.mark.models(LLAVA)
def test_visual_text(vlm):
    scores = []
    for seed, question in enumerate(QUESTIONS[:4]):
        request = VisionRequest(Turn(question, [picture(seed)]))
        scores += vlm.scores(vlm.reference(request), vlm.genai(request))
    assert_within(scores, UNMOVED)
