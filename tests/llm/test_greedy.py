"""The core checks, which every architecture gets."""

import pytest

from genai_compat.compare import assert_same_text, assert_same_tokens
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import ARCHITECTURES, SLIDING_WINDOW
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import TextRequest

pytestmark = [
    pytest.mark.models(*ARCHITECTURES, SMOLLM2),
    pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str),
]


def test_greedy(llm, backend):
    request = TextRequest("The capital of France is")
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


def test_text_in_and_out(llm, backend):
    request = TextRequest("The capital of France is")
    assert_same_text(llm.reference(request), llm.genai_strings(request, backend))


def test_batch_of_unequal_lengths(llm, backend):
    request = TextRequest("Hi", "Once upon a time there was a king who", "1, 2,", max_new_tokens=12)
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


def test_long_prompt(llm, backend):
    """Overruns the sliding window, and spans several blocks of the paged cache."""
    request = TextRequest(" ".join(f"item {n}," for n in range(40)), max_new_tokens=8)
    reference = llm.reference(request)
    assert len(reference[0].prompt_tokens) > 8 * SLIDING_WINDOW
    assert_same_tokens(reference, llm.genai(request, backend))
