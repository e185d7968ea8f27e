"""The faster ways to generate must not change a single token."""

import pytest

from genai_compat.compare import assert_differs, assert_same_tokens
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import ARCHITECTURES, LLAMA, LLAMA_WITH_LORA
from genai_compat.stages import backends
from genai_compat.subjects import LLM, TextRequest

REQUEST = TextRequest("The capital of France is")
BATCH = TextRequest("Hi", "Once upon a time there was a king who", "1, 2,", max_new_tokens=12)
REPETITIVE = TextRequest("the cat sat on the mat, the cat sat on the", max_new_tokens=16)


@pytest.mark.models(*ARCHITECTURES, SMOLLM2)
def test_continuous_batching(llm):
    assert_same_tokens(llm.reference(BATCH), llm.genai(BATCH, backends.CONTINUOUS_BATCHING))


@pytest.mark.models(LLAMA)
def test_prefix_caching(llm):
    shared = "A prefix that is long enough to fill two blocks of the cache, and a little more: "
    for ending in ("first", "second", "first"):
        request = TextRequest(shared + ending)
        assert_same_tokens(llm.reference(request), llm.genai(request, backends.PREFIX_CACHING))


@pytest.mark.models(LLAMA, SMOLLM2)
def test_prompt_lookup(llm):
    assert_same_tokens(llm.reference(REPETITIVE), llm.genai(REPETITIVE, backends.PROMPT_LOOKUP))


@pytest.mark.models(LLAMA)
@pytest.mark.parametrize("draft", [LLAMA, LLAMA_WITH_LORA], ids=["good-draft", "poor-draft"])
def test_speculative_decoding(llm, stages, draft):
    backend = backends.speculative(str(LLM(draft, stages).export))
    assert_same_tokens(llm.reference(REQUEST), llm.genai(REQUEST, backend))


@pytest.mark.models(LLAMA)
@pytest.mark.parametrize("backend", backends.ATTENTION_BACKENDS, ids=str)
def test_lora_adapter_equals_merged_weights(llm, stages, backend):
    merged = LLM(LLAMA_WITH_LORA, stages)
    adapted = backends.with_adapter(backend, str(merged.checkpoint / "adapter.safetensors"))
    assert_differs(llm.reference(REQUEST), merged.reference(REQUEST))
    assert_same_tokens(merged.reference(REQUEST), llm.genai(REQUEST, adapted))
