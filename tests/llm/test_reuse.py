"""Whatever a pipeline did before leaves nothing behind."""

import pytest

from genai_compat.compare import assert_same_tokens
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import ChatRequest, TextRequest

REQUEST = TextRequest("The capital of France is")
BEFORE = {
    "beams": lambda llm, backend: llm.genai(REQUEST.but(num_beams=3), backend),
    "batch": lambda llm, backend: llm.genai(TextRequest("a", "bb", "ccc"), backend),
    "penalty": lambda llm, backend: llm.genai(REQUEST.but(repetition_penalty=2.0), backend),
    "chat": lambda llm, backend: llm.genai_chat(ChatRequest("Hi", "Bye", system="Be"), backend),
    "cancel": lambda llm, backend: llm.genai_stream(REQUEST, backend, cancel_after=1),
}


@pytest.mark.models(LLAMA)
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
@pytest.mark.parametrize("before", BEFORE)
def test_reuse(llm, backend, before):
    BEFORE[before](llm, backend)
    assert_same_tokens(llm.reference(REQUEST), llm.genai(REQUEST, backend))
