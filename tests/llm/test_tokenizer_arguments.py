"""Each argument of GenAI's `Tokenizer.encode`, and a check that no method has an untested one."""

import ast

import pytest

from genai_compat.compare import assert_same_answers
from genai_compat.paths import PROJECT
from genai_compat.pipelines.tokenizer import shapes
from genai_compat.results.format import Fault

TEXT, OTHER = "only a test, and two more words", "one two"
LONG = "a test " * 12
PADDED = (shapes.GPT2, shapes.LLAMA2, shapes.BERT, shapes.SPM_BPE)
PAIRED = (shapes.GPT2, shapes.LLAMA3, shapes.T5, shapes.BERT, *shapes.POST_PROCESSORS)


def since(release):
    return pytest.mark.requires(f"openvino-genai>={release}", reason=f"it came with {release}")


def assert_encodes_alike(tokenizer, *inputs, **options):
    expected = tokenizer.reference_tensors(*inputs, **options)
    assert_same_answers(expected, tokenizer.genai_tensors(*inputs, **options), Fault.TOKENIZER)


def assert_option_works(tokenizer, *inputs, **options):
    assert tokenizer.reference_tensors(*inputs, **options) != tokenizer.reference_tensors(*inputs)
    assert_encodes_alike(tokenizer, *inputs, **options)


@pytest.mark.models(*PADDED)
@pytest.mark.parametrize(
    "texts", [[TEXT], [OTHER, TEXT, "a"], [OTHER, "", TEXT]], ids=["one", "three", "one-empty"]
)
def test_batch(tokenizer, texts):
    assert_encodes_alike(tokenizer, texts)


@pytest.mark.models(shapes.LLAMA3, shapes.LLAMA2, shapes.T5, *shapes.POST_PROCESSORS)
@pytest.mark.parametrize("texts", [TEXT, [OTHER, TEXT]], ids=["text", "batch"])
def test_add_special_tokens(tokenizer, texts):
    assert_option_works(tokenizer, texts, add_special_tokens=False)


@since("2025.1")
@pytest.mark.models(*PADDED)
@pytest.mark.parametrize("texts", [TEXT, ["a", TEXT]], ids=["text", "batch"])
@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"max_length": 6}, id="cut"),
        pytest.param({"max_length": 6, "add_special_tokens": False}, id="cut-bare"),
        pytest.param({"max_length": 6, "pad_to_max_length": True}, id="cut-or-padded"),
        pytest.param({"max_length": 40, "pad_to_max_length": True}, id="padded"),
    ],
)
def test_max_length(tokenizer, texts, options):
    assert_option_works(tokenizer, texts, **options)


@since("2025.3")
@pytest.mark.models(*PADDED)
def test_padding_side(tokenizer):
    side = "right" if tokenizer.recipe is shapes.LLAMA2 else "left"
    assert_option_works(tokenizer, [OTHER, TEXT], padding_side=side)


@since("2026.3")
@pytest.mark.models(shapes.SHORT_LIMIT)
@pytest.mark.parametrize("limit", [{}, {"max_length": 6}], ids=["own-limit", "given-limit"])
@pytest.mark.parametrize("truncation", [True, False], ids=["on", "off"])
def test_truncation(tokenizer, limit, truncation):
    on, off = (
        tokenizer.reference_tensors(LONG, truncation=each, **limit) for each in (True, False)
    )
    assert on != off
    assert_encodes_alike(tokenizer, LONG, truncation=truncation, **limit)


@since("2025.1")
@pytest.mark.models(shapes.BERT)
def test_options_do_not_outlast_their_call(tokenizer):
    before = tokenizer.genai_tensors([OTHER, TEXT])
    options = {"add_special_tokens": False, "max_length": 4, "pad_to_max_length": True}
    assert tokenizer.genai_tensors([OTHER, TEXT], **options) != before
    assert_same_answers(before, tokenizer.genai_tensors([OTHER, TEXT]), Fault.RUNTIME)


@since("2025.3")
@pytest.mark.models(*PAIRED)
@pytest.mark.parametrize(
    "inputs",
    [
        pytest.param([[[TEXT, OTHER], ["a", TEXT]]], id="list-of-pairs"),
        pytest.param([[TEXT, "a"], [OTHER, TEXT]], id="two-lists"),
        pytest.param([[OTHER], ["a", TEXT]], id="one-first"),
        pytest.param([["a", TEXT], [OTHER]], id="one-second"),
    ],
)
def test_pairs(tokenizer, inputs):
    assert_encodes_alike(tokenizer, *inputs)


@since("2025.3")
@pytest.mark.models(shapes.BERT)
@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"add_special_tokens": False}, id="bare"),
        pytest.param({"max_length": 12}, id="cut-odd"),
        pytest.param({"max_length": 13}, id="cut-even"),
        pytest.param({"max_length": 64, "pad_to_max_length": True}, id="padded"),
        pytest.param({"padding_side": "left"}, id="left"),
    ],
)
def test_pairs_with_options(tokenizer, options):
    assert_option_works(tokenizer, [TEXT, "a", LONG], ["a", TEXT, TEXT], **options)


@pytest.mark.models(*shapes.FAMILIES, *shapes.SENTENCEPIECE)
def test_special_tokens(tokenizer):
    expected = tokenizer.reference_special_tokens()
    assert_same_answers(expected, tokenizer.genai_special_tokens(*expected), Fault.TOKENIZER)


TESTS = {
    "encode": {
        "prompt": "test_genai_against_transformers",
        "prompts": "test_batch",
        "prompts_1": "test_pairs",
        "prompts_2": "test_pairs",
        "add_special_tokens": "test_add_special_tokens",
        "max_length": "test_max_length",
        "pad_to_max_length": "test_max_length",
        "padding_side": "test_padding_side",
        "truncation": "test_truncation",
    },
    "decode": {
        "tokens": "test_batch_equals_its_rows",
        "skip_special_tokens": "test_genai_against_transformers",
    },
    "apply_chat_template": {
        "history": "test_own_template",
        "add_generation_prompt": "test_own_template",
        "chat_template": "test_construct",
        "tools": "test_tools",
        "extra_context": "test_extra_context",
    },
}


@pytest.mark.models(shapes.GPT2)
@pytest.mark.parametrize("method", TESTS)
def test_every_argument_has_a_test(tokenizer, method):
    folder = PROJECT / "tests" / "llm"
    files = [*folder.glob("test_tokenizer*.py"), *folder.glob("test_chat_template*.py")]
    defined = {
        vars(node).get("name") for file in files for node in ast.parse(file.read_bytes()).body
    }
    arguments = tokenizer.genai_arguments(method)
    assert arguments, f"The signature of Tokenizer.{method} cannot be read."
    untested = [name for name in arguments if TESTS[method].get(name, "") not in defined]
    assert not untested, f"No test is listed for {untested} of Tokenizer.{method}."
