"""Length limits, stop tokens and stop strings."""

import pytest

from genai_compat.compare import assert_differs, assert_same_text, assert_same_tokens
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import LLAMA, LLAMA_TERSE
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.models(LLAMA, SMOLLM2)

PLAIN = TextRequest("Once upon a time", max_new_tokens=16)
# Both models end their answer to this within the limit.
ENDS = TextRequest(
    "<|im_start|>user\nSay hi.<|im_end|>\n<|im_start|>assistant\nHi", max_new_tokens=24
)


@pytest.fixture
def stopping(llm):
    """A request that stops at the fifth token of the plain answer."""
    return PLAIN.but(stop_token_ids=[llm.reference(PLAIN)[0].tokens[4]])


def test_one_new_token(llm):
    request = PLAIN.but(max_new_tokens=1)
    assert_same_tokens(llm.reference(request), llm.genai(request))


def test_max_length_counts_the_prompt(llm):
    length = len(llm.reference(PLAIN)[0].prompt_tokens) + 5
    request = TextRequest(*PLAIN.prompts, max_length=length)
    assert_differs(llm.reference(PLAIN), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request))


@pytest.mark.models(LLAMA_TERSE, SMOLLM2)
def test_end_of_sequence(llm):
    (row,) = reference = llm.reference(ENDS)
    assert row.tokens[-1] in row.end_tokens
    assert_same_tokens(reference, llm.genai(ENDS))


@pytest.mark.models(LLAMA_TERSE, SMOLLM2)
def test_ignore_eos(llm):
    request = ENDS.but(ignore_eos=True)
    assert_differs(llm.reference(ENDS), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request))


def test_stop_token(llm, stopping):
    assert_differs(llm.reference(PLAIN), llm.reference(stopping))
    assert_same_tokens(llm.reference(stopping), llm.genai(stopping))


def test_one_row_of_a_batch_stops(llm, stopping):
    request = TextRequest(*PLAIN.prompts, "1, 2, 3,", **stopping.options | {"max_new_tokens": 8})
    first, second = reference = llm.reference(request)
    assert len(first.tokens) < len(second.tokens)
    assert_same_tokens(reference, llm.genai(request))


def test_min_new_tokens(llm, stopping):
    request = stopping.but(min_new_tokens=10)
    assert_differs(llm.reference(stopping), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request))


@pytest.mark.parametrize("included", [True, False], ids=["included", "left-out"])
@pytest.mark.parametrize("tokens", [1, 3], ids=["one-token", "three-tokens"])
def test_stop_string(llm, tokens, included):
    (plain,) = llm.reference(PLAIN)
    stop = plain.text[plain.steps[6].offset : plain.steps[6 + tokens].offset]
    request = PLAIN.but(stop_strings=[stop], include_stop_str_in_output=included)
    assert_differs([plain], llm.reference(request))
    assert_same_text(llm.reference(request), llm.genai_strings(request))
