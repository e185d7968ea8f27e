"""Embedding and reranking architectures. The reference takes each text alone, with no padding."""

import numpy as np
import pytest

from genai_compat.compare import assert_close
from genai_compat.models import tiny_encoders as tiny
from genai_compat.pipelines.encoder.subject import EncoderRequest
from genai_compat.stages.backends import Backend

QUERY = "Why is the sky blue? "
TEXTS = ["Air scatters blue light more than red, so the sky looks blue.", "Rivers flow.", "A"]
WHOLE, CUT = 128, 32
TOLERANCE = 1e-4
# Each model's own pooling.
POOLINGS = {
    tiny.XLM_ROBERTA_EMBEDDER: "CLS",
    tiny.MPNET_EMBEDDER: "MEAN",
    tiny.DISTILBERT_EMBEDDER: "MEAN",
    tiny.QWEN3_EMBEDDER: "LAST_TOKEN",
    tiny.QWEN3_EMBEDDER_LEFT: "LAST_TOKEN",
    tiny.MISTRAL_EMBEDDER: "LAST_TOKEN",
}
HAS_PADDING = pytest.mark.requires("openvino-genai>=2025.4", reason="the option came with 2025.4")


def embedding(encoder, texts=TEXTS, **changes):
    options = {"pooling": POOLINGS[encoder.recipe], "normalize": True, "max_length": WHOLE}
    return EncoderRequest(texts, options | changes)


def ranking(length):
    return EncoderRequest(TEXTS, {"max_length": length}, QUERY)


def configured(**properties):
    return Backend("configured", properties)


def assert_apart(left, right):
    assert np.abs(np.subtract(left, right)).max() > 10 * TOLERANCE, "the change does not matter"


@pytest.mark.models(*POOLINGS)
def test_embeddings(encoder):
    expected = encoder.reference(embedding(encoder))
    assert_apart(*expected[:2])
    assert_close(expected, encoder.genai(embedding(encoder)), TOLERANCE)


@pytest.mark.models(tiny.MPNET_EMBEDDER, tiny.QWEN3_EMBEDDER)
@pytest.mark.parametrize("change", [{"normalize": False}, {"max_length": CUT}], ids=["raw", "cut"])
def test_embedding_option(encoder, change):
    request = embedding(encoder, **change)
    assert_apart(encoder.reference(embedding(encoder)), encoder.reference(request))
    assert_close(encoder.reference(request), encoder.genai(request), TOLERANCE)


@HAS_PADDING
@pytest.mark.models(tiny.QWEN3_EMBEDDER_LEFT)
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("pooling", ["LAST_TOKEN", "MEAN"])
def test_padding_side(encoder, pooling, side):
    request = embedding(encoder, pooling=pooling)
    actual = encoder.genai(request, configured(padding_side=side))
    assert_close(encoder.reference(request), actual, TOLERANCE)


@HAS_PADDING
@pytest.mark.models(tiny.XLM_ROBERTA_EMBEDDER, tiny.DISTILBERT_EMBEDDER, tiny.QWEN3_EMBEDDER)
def test_fixed_shape(encoder):
    fixed = configured(pad_to_max_length=True, batch_size=len(TEXTS))
    request = embedding(encoder)
    assert_close(encoder.reference(request), encoder.genai(request, fixed), TOLERANCE)


def embed_query_and_documents(pipe, texts):
    pipe.start_embed_documents_async(texts[1:])
    documents = pipe.wait_embed_documents()
    return [pipe.embed_query(texts[0]), *documents]


@pytest.mark.models(tiny.MPNET_EMBEDDER)
def test_instructions(encoder):
    instructed = ["query: " + TEXTS[0], *(f"passage: {text}" for text in TEXTS[1:])]
    instructions = {"query_instruction": "query: ", "embed_instruction": "passage: "}
    backend = configured(**embedding(encoder).options, **instructions)
    actual = encoder.on_shared_pipeline(embed_query_and_documents, TEXTS, backend=backend)
    assert_close(encoder.reference(embedding(encoder, instructed)), actual, TOLERANCE)


@pytest.mark.models(tiny.MPNET_EMBEDDER, tiny.QWEN3_EMBEDDER)
@pytest.mark.requires("openvino-genai>=2026.3", reason="the pipeline came with 2026.3")
@pytest.mark.parametrize("options", [{}, {"embedding_prompt": "Find: "}], ids=["plain", "prompt"])
def test_embedding_pipeline(encoder, options):
    prompted = [options.get("embedding_prompt", "") + text for text in TEXTS]
    actual = encoder.genai_in_embedding_pipeline(embedding(encoder), **options)
    assert_close(encoder.reference(embedding(encoder, prompted)), actual, TOLERANCE)


@pytest.mark.models(tiny.XLM_ROBERTA_RERANKER, tiny.QWEN3_RERANKER)
def test_relevance(encoder):
    expected = encoder.reference(ranking(WHOLE))
    assert_apart(*expected[:2])
    assert_close(expected, encoder.genai(ranking(WHOLE)), TOLERANCE)


# For Qwen3, GenAI takes the query and the text as one text, and not as a pair.
@pytest.mark.models(tiny.XLM_ROBERTA_RERANKER)
def test_long_pair_is_cut(encoder):
    expected = encoder.reference(ranking(CUT))
    assert_apart(encoder.reference(ranking(WHOLE)), expected)
    assert_close(expected, encoder.genai(ranking(CUT)), TOLERANCE)


@pytest.mark.models(tiny.BERT_RERANKER, tiny.QWEN3_CAUSAL_RERANKER)
def test_choice_of_two(encoder):
    for texts in (TEXTS, TEXTS[:2]):
        expected = encoder.reference_choice(QUERY, texts)
        assert_apart(*expected[:2])
        assert_close(expected, encoder.genai_relevance(QUERY, texts), TOLERANCE)
