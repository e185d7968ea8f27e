"""An export without its checkpoint can only be seen to load and to answer."""

import numpy as np
import pytest

from genai_compat.compare import note
from genai_compat.samples.audio import clip
from genai_compat.samples.pictures import scene
from genai_compat.samples.questions import QUESTIONS
from genai_compat.subjects import EncoderRequest, SpeechRequest, TextRequest, Turn, VisionRequest

pytestmark = [pytest.mark.unreferenced, pytest.mark.as_used]


@pytest.fixture(autouse=True)
def _word():
    note(word="answers")


@pytest.mark.tries("a prompt", "llm")
def test_llm_generates(llm, backend):
    assert llm.genai(TextRequest(QUESTIONS[0]), backend).rows[0].tokens


@pytest.mark.tries("a picture", "vlm")
def test_vlm_generates(vlm, backend):
    assert vlm.genai(VisionRequest(Turn(QUESTIONS[0], [scene(0, 448, 448)])), backend).texts[0]


@pytest.mark.tries("speech", "whisper")
def test_whisper_generates(whisper, backend):
    assert whisper.genai(SpeechRequest(clip("weather"), max_new_tokens=32), backend).texts[0]


@pytest.mark.tries("texts", "embedder", "reranker")
def test_encoder_answers(encoder, backend, question):
    query = QUESTIONS[0] if question.source.pipeline == "reranker" else None
    request = EncoderRequest(list(QUESTIONS), {"max_length": question.source.truncation}, query)
    values = np.array(encoder.genai(request, backend))
    assert np.isfinite(values).all()
    assert values.std(axis=0).any()
