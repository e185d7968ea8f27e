"""Prompts on both sides of a model's window and of a prefill chunk, derived as `check` does."""

import pytest

from genai_compat.compare import assert_same_tokens
from genai_compat.models.lengths import ANSWER_TOKENS, lengths
from genai_compat.models.tiny_llms import LLAMA, MISTRAL
from genai_compat.samples.texts import long_text
from genai_compat.stages.backends import CHUNK, CHUNKED, STATEFUL
from genai_compat.subjects import TokenRequest


def around(boundary, recipe):
    derived = lengths(recipe.checkpoint.files["config.json"], longest=256, chunk=CHUNK)
    chosen = [length for length in derived if length.boundary == boundary]
    return pytest.mark.parametrize("length", chosen, ids=str)


def compare(llm, length, backend):
    prompt = llm.tokenizer.reference_tokens(long_text(length.tokens))[: length.tokens]
    request = TokenRequest(prompt, ANSWER_TOKENS, has_score=True)
    assert_same_tokens(llm.reference(request), llm.genai_from_tokens(request, backend))


@pytest.mark.models(MISTRAL)
@around("sliding window", MISTRAL)
def test_sliding_window(llm, length):
    compare(llm, length, STATEFUL)


@pytest.mark.models(LLAMA)
@around("prefill chunk", LLAMA)
def test_prefill_chunk(llm, length):
    compare(llm, length, CHUNKED)
