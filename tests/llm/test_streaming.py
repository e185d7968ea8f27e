import pytest

from genai_compat.compare import assert_equal, assert_same_text
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.results.format import Fault
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)

REQUEST = TextRequest("The capital of France is")


@pytest.mark.models(LLAMA, SMOLLM2)
def test_chunks_add_up_to_the_answer(llm, backend):
    output = llm.genai_stream(REQUEST, backend)
    assert_same_text(llm.reference(REQUEST), output)
    assert len(output.rows[0].chunks) > 1
    assert_equal(output.texts[0], "".join(output.rows[0].chunks), Fault.RUNTIME)


@pytest.mark.models(SMOLLM2)
def test_characters_of_several_tokens_arrive_whole(llm, backend):
    request = TextRequest("日本語 🦜 日本語 🦜 日本語 🦜", max_new_tokens=10)
    (expected,) = llm.reference(request)
    whole = expected.text.rstrip("\ufffd")
    assert len(whole) < len(expected.tokens)
    streamed = "".join(llm.genai_stream(request, backend).rows[0].chunks)
    assert_equal(whole, streamed.rstrip("\ufffd"), Fault.RUNTIME)


@pytest.mark.models(LLAMA)
def test_cancel(llm, backend):
    request = REQUEST.but(max_new_tokens=400, ignore_eos=True)
    (expected,) = llm.reference(request)
    streamed = "".join(llm.genai_stream(request, backend, cancel_after=3).rows[0].chunks)
    assert 0 < len(streamed) < len(expected.text) / 10
    assert_equal(expected.text[: len(streamed)], streamed, Fault.RUNTIME)
