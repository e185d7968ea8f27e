"""Three witnesses: the model's tokenizer.json, transformers and GenAI. Each pair has its test."""

import pytest

from genai_compat.compare import assert_equal
from genai_compat.models.real import BYTE_LEVEL_BPE, TOKENIZERS
from genai_compat.results.format import Fault
from genai_compat.samples.texts import AWKWARD

pytestmark = [pytest.mark.models(*TOKENIZERS), pytest.mark.transformers_dependent]

each_text = pytest.mark.parametrize("text", AWKWARD.values(), ids=AWKWARD)
BATCH = ["One", "A somewhat longer sentence of words"]
NEEDS_OPTIONS = pytest.mark.requires("openvino-genai>=2025.1", reason="the option came with 2025.1")


@each_text
def test_transformers_against_file(tokenizer, text):
    assert_equal(tokenizer.file_tokens(text), tokenizer.reference_tokens(text), Fault.REFERENCE)


@each_text
def test_genai_against_file(tokenizer, text):
    assert_equal(tokenizer.file_tokens(text), tokenizer.genai_tokens(text), Fault.TOKENIZER)


@each_text
def test_genai_against_transformers(tokenizer, text):
    assert_equal(tokenizer.reference_tokens(text), tokenizer.genai_tokens(text), Fault.TOKENIZER)


@each_text
def test_decode(tokenizer, text):
    tokens = tokenizer.file_tokens(text)
    expected = tokenizer.reference_text(tokens, skip_special_tokens=True)
    assert_equal(expected, tokenizer.genai_text(tokens, skip_special_tokens=True), Fault.TOKENIZER)


def test_special_tokens_in_text(tokenizer):
    text = "one<|im_end|>two</s>three[SEP]four"
    assert_equal(tokenizer.reference_tokens(text), tokenizer.genai_tokens(text), Fault.TOKENIZER)


def test_decode_keeping_special_tokens(tokenizer):
    tokens = tokenizer.file_tokens("one two<|im_end|>")
    expected = tokenizer.reference_text(tokens, skip_special_tokens=False)
    assert expected != tokenizer.reference_text(tokens, skip_special_tokens=True)
    assert_equal(expected, tokenizer.genai_text(tokens, skip_special_tokens=False), Fault.TOKENIZER)


@pytest.mark.models(*(recipe for recipe in TOKENIZERS if recipe is not BYTE_LEVEL_BPE))
def test_without_special_tokens(tokenizer):
    expected = tokenizer.reference_tokens("Hello", add_special_tokens=False)
    assert expected != tokenizer.reference_tokens("Hello")
    actual = tokenizer.genai_tokens("Hello", add_special_tokens=False)
    assert_equal(expected, actual, Fault.TOKENIZER)


def test_padding(tokenizer):
    assert_equal(tokenizer.reference_batch(BATCH), tokenizer.genai_batch(BATCH), Fault.TOKENIZER)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"max_length": 4}, id="truncated", marks=NEEDS_OPTIONS),
        pytest.param(
            {"max_length": 16, "pad_to_max_length": True}, id="fixed", marks=NEEDS_OPTIONS
        ),
        pytest.param(
            {"padding_side": "left"},
            id="left",
            marks=pytest.mark.requires("openvino-genai>=2025.3", reason="it came with 2025.3"),
        ),
    ],
)
def test_batch_options(tokenizer, options):
    expected = tokenizer.reference_batch(BATCH, **options)
    assert expected != tokenizer.reference_batch(BATCH)
    assert_equal(expected, tokenizer.genai_batch(BATCH, **options), Fault.TOKENIZER)
