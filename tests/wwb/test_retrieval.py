import pytest

from genai_compat.compare import assert_close, assert_equal
from genai_compat.models.real import MINILM, MINILM_RERANKER
from genai_compat.results.format import Fault
from genai_compat.samples.questions import QUESTIONS

TEXTS = list(QUESTIONS)
PASSAGES = [
    "Rivers flow, while lakes stand still.",
    "Air scatters blue light more than red, so the sky looks blue.",
    "The sky was grey all day.",
    "Blue is a colour of the sky.",
]
TOLERANCE = 1e-5


@pytest.mark.models(MINILM)
@pytest.mark.requires("openvino-genai>=2025.2", reason="the pipeline came with 2025.2")
@pytest.mark.parametrize("pooling", ["MEAN", "CLS"])
def test_embeddings(encoder, pooling):
    expected = encoder.reference_embeddings(TEXTS, pooling)
    assert_close(expected, encoder.genai_embeddings(TEXTS, pooling), TOLERANCE)


@pytest.mark.models(MINILM_RERANKER)
def test_reranking(encoder):
    relevance = encoder.reference_relevance(QUESTIONS[0], PASSAGES)
    assert_close(relevance, encoder.genai_relevance(QUESTIONS[0], PASSAGES), TOLERANCE)
    order = [index for index, _ in encoder.genai_ranking(QUESTIONS[0], PASSAGES)]
    assert_equal(sorted(order, key=lambda index: -relevance[index]), order, Fault.RUNTIME)
