import pytest

from genai_compat.compare import assert_differs, assert_same_tokens
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import ARCHITECTURES, LLAMA, LLAMA_TERSE
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)

GREEDY = TextRequest("My favourite thing is", max_new_tokens=10)
BEAMS = GREEDY.but(num_beams=3, num_return_sequences=3)
# Beams that end at different lengths, without which the options below change nothing.
ENDING = TextRequest("If", num_beams=4, num_return_sequences=2)


@pytest.mark.models(*ARCHITECTURES, SMOLLM2)
def test_beams(llm, backend):
    assert_differs(llm.reference(GREEDY), llm.reference(BEAMS))
    assert_same_tokens(llm.reference(BEAMS), llm.genai(BEAMS, backend))


@pytest.mark.models(LLAMA)
def test_batch(llm, backend):
    request = TextRequest("Hi", "The longer of the two prompts", **BEAMS.options)
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


@pytest.mark.models(LLAMA_TERSE)
def test_beams_that_end_early(llm, backend):
    assert_differs(llm.reference(ENDING.but(ignore_eos=True)), llm.reference(ENDING))
    assert_same_tokens(llm.reference(ENDING), llm.genai(ENDING, backend))


@pytest.mark.models(LLAMA_TERSE)
@pytest.mark.parametrize("penalty", [0.0, 2.0])
def test_length_penalty(llm, backend, penalty):
    request = ENDING.but(length_penalty=penalty, stop_criteria="NEVER")
    assert_differs(llm.reference(request.but(length_penalty=1.0)), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


@pytest.mark.models(LLAMA_TERSE)
@pytest.mark.parametrize(
    ("criteria", "prompt"), [("EARLY", "If"), ("NEVER", "Hi")], ids=["early", "never"]
)
def test_stop_criteria(llm, backend, criteria, prompt):
    usual = TextRequest(prompt, **ENDING.options).but(length_penalty=1.2, max_new_tokens=40)
    request = usual.but(stop_criteria=criteria)
    assert_differs(llm.reference(usual), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


@pytest.mark.models(LLAMA)
def test_no_repeat_ngram(llm, backend):
    request = BEAMS.but(no_repeat_ngram_size=1)
    assert_differs(llm.reference(BEAMS), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


@pytest.mark.models(LLAMA_TERSE)
def test_min_new_tokens(llm, backend):
    request = ENDING.but(min_new_tokens=20)
    assert_differs(llm.reference(ENDING), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


@pytest.mark.models(LLAMA)
@pytest.mark.requires("transformers<4.57", reason="later releases fetch this search from the Hub")
def test_groups(llm, backend):
    plain = GREEDY.but(num_beams=4, num_return_sequences=4)
    request = plain.but(num_beam_groups=2, diversity_penalty=2.0)
    assert_differs(llm.reference(plain), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))
