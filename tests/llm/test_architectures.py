"""The few short tests that each architecture of the catalogue gets. See docs/architectures.md."""

import pytest

from genai_compat.compare import assert_same_tokens
from genai_compat.models.architectures import EVERY_ARCHITECTURE, FURTHER_ARCHITECTURES
from genai_compat.pipelines.llm.sight import assert_not_blind, of_length
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)


@pytest.mark.models(*EVERY_ARCHITECTURE)
def test_one_prompt(llm, backend):
    request = of_length(24)
    assert_not_blind(llm, request)
    assert_same_tokens(llm.reference(request), llm.genai_from_tokens(request, backend))


@pytest.mark.models(*EVERY_ARCHITECTURE)
def test_three_hundred_tokens(llm, backend):
    request = of_length(300)
    assert_same_tokens(llm.reference(request), llm.genai_from_tokens(request, backend))


@pytest.mark.models(*FURTHER_ARCHITECTURES)
def test_padded_batch(llm, backend):
    request = TextRequest("Hi", "Once upon a time there was a king who", max_new_tokens=8)
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))
