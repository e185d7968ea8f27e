"""The tokenizer and the chat template that GenAI builds from a GGUF file."""

import re
import unicodedata

import pytest

from genai_compat.compare import assert_equal, assert_same_answers
from genai_compat.pipelines.tokenizer import calls
from genai_compat.pipelines.tokenizer.gguf_shapes import (
    CONTROL_TOKENS,
    FRAMED,
    PRE_TOKENIZERS,
    QWEN2,
    USER_TOKENS,
    WIDE_TOKEN,
    WITH_WIDE_TOKEN,
)
from genai_compat.results.format import Fault
from genai_compat.samples.texts import CONVERSATIONS
from genai_compat.samples.tokenizer_texts import TEXTS, UNUSUAL_TEXTS
from genai_compat.stages.calls import call
from genai_compat.stages.workers.gguf_reading import load_unaided_tokenizer

pytestmark = pytest.mark.models(QWEN2)
skipping = pytest.mark.parametrize("skip", [True, False], ids=["skipping", "keeping"])

ADDED = {
    "control": {token: f"one{token}two {token}{token} three" for token in CONTROL_TOKENS},
    "user-defined": {token: f"one{token}two {token} three" for token in USER_TOKENS},
    # What the control tokens would match, if they were taken for patterns.
    "look-alikes": {text: text for text in ("an INST test", "<axb> <a.b", "im_start <| |>")},
}


def assert_encodes_alike(tokenizer, texts):
    expected, actual = tokenizer.reference_rows(texts), tokenizer.genai_rows(texts)
    assert_same_answers(tokenizer.spelled(expected), tokenizer.spelled(actual), Fault.TOKENIZER)


def assert_decodes_alike(tokenizer, rows, skip):
    expected = tokenizer.reference_texts(rows, skip_special_tokens=skip)
    actual = tokenizer.genai_texts(rows, skip_special_tokens=skip)
    assert_same_answers(expected, actual, Fault.TOKENIZER)


@pytest.mark.models(*PRE_TOKENIZERS)
def test_pre_tokenizer(tokenizer):
    assert_encodes_alike(tokenizer, TEXTS)


@pytest.mark.models(*PRE_TOKENIZERS[1:4])
def test_pre_tokenizer_matters(tokenizer):
    assert tokenizer.file_rows(TEXTS) != tokenizer.sibling(QWEN2).file_rows(TEXTS)


@pytest.mark.requires("transformers>=4.45", reason="before, it reads few GGUF files or none")
def test_against_transformers_unaided(tokenizer, stages):
    """transformers gives a Qwen file the NFC normalizer of Qwen's checkpoints. GGUF has none."""
    texts = {
        name: unicodedata.normalize("NFC", text) for name, text in TEXTS.items() if "s>" not in text
    }
    witness = tokenizer.witness
    own = call(load_unaided_tokenizer, witness.checkpoint, witness.gguf).kept("tokenizer")
    rows = stages.artifacts.answer(witness.stage, call(calls.reference_encode_each, own, texts))
    actual = tokenizer.spelled(tokenizer.genai_rows(texts))
    assert_same_answers(tokenizer.spelled(rows), actual, Fault.TOKENIZER)


@pytest.mark.parametrize("name", UNUSUAL_TEXTS)
def test_unusual_text(tokenizer, name):
    assert_encodes_alike(tokenizer, {name: UNUSUAL_TEXTS[name]})


def test_text_of_ten_thousand_tokens(tokenizer):
    text = "1234567890" * 1000
    expected, actual = tokenizer.reference_tokens(text), tokenizer.genai_tokens(text)
    assert_equal([len(expected), *expected[:8]], [len(actual), *actual[:8]], Fault.TOKENIZER)


@pytest.mark.models(*FRAMED)
@pytest.mark.parametrize("add", [True, False], ids=["added", "left-out"])
def test_start_and_end_tokens(tokenizer, add):
    expected = tokenizer.reference_tokens("a test", add_special_tokens=add)
    assert expected != tokenizer.reference_tokens("a test", add_special_tokens=not add)
    assert_equal(
        expected, tokenizer.genai_tokens("a test", add_special_tokens=add), Fault.TOKENIZER
    )


@pytest.mark.parametrize("kind", ADDED)
def test_encoding_added_tokens(tokenizer, kind):
    assert_encodes_alike(tokenizer, ADDED[kind])


@pytest.mark.models(WITH_WIDE_TOKEN)
def test_control_token_that_is_not_ascii(tokenizer):
    assert_encodes_alike(tokenizer, {"itself": f"a{WIDE_TOKEN}b", "another": "a[INST]b"})


@skipping
@pytest.mark.parametrize("kind", ["control", "user-defined"])
def test_decoding_added_tokens(tokenizer, kind, skip):
    assert_decodes_alike(tokenizer, tokenizer.reference_rows(ADDED[kind]), skip)


@skipping
def test_decoding(tokenizer, skip):
    assert_decodes_alike(tokenizer, tokenizer.reference_rows(TEXTS), skip)


@pytest.mark.parametrize("mark", ["", "\ufffd"], ids=["rest-of-the-text", "marked"])
def test_decoding_parts_of_characters(tokenizer, mark):
    """Unicode leaves it open how many replacement characters stand for a run of bad bytes."""

    def merged(texts):
        return {name: re.sub("\ufffd+", mark, text) for name, text in texts.items()}

    row = tokenizer.reference_tokens("a ☃ 🦉")
    rows = {f"first-{count}": row[:count] for count in range(1, len(row))}
    rows |= {"last-1": row[-1:], "last-2": row[-2:]}
    expected = tokenizer.reference_texts(rows, skip_special_tokens=True)
    assert any("\ufffd" in text for text in expected.values())
    actual = tokenizer.genai_texts(rows, skip_special_tokens=True)
    assert_same_answers(merged(expected), merged(actual), Fault.TOKENIZER)


def test_stream(tokenizer):
    rows = tokenizer.reference_rows({name: TEXTS[name] for name in ("prose", "cjk", "emoji")})
    expected = tokenizer.reference_texts(rows, skip_special_tokens=True)
    assert_same_answers(expected, tokenizer.genai_streams(rows), Fault.TOKENIZER)


def test_batch(tokenizer):
    texts = ["a", "only a test, isn't it?"]
    expected = tokenizer.reference_tensors(texts)
    assert_same_answers(expected, tokenizer.genai_tensors(texts), Fault.TOKENIZER)


@pytest.mark.parametrize(
    "options",
    [{"max_length": 4}, {"max_length": 20, "pad_to_max_length": True}],
    ids=["truncated", "padded"],
)
def test_length(tokenizer, options):
    text = "only a test, isn't it?"
    _, expected = tokenizer.reference_batch([text], **options)
    assert expected != tokenizer.reference_batch([text])[1]
    assert_equal(expected, tokenizer.genai_batch([text], **options)[1], Fault.TOKENIZER)


def test_special_tokens_of_the_file(tokenizer):
    expected = tokenizer.reference_special_tokens()
    assert_same_answers(expected, tokenizer.genai_special_tokens(*expected), Fault.TOKENIZER)


def test_chat_template(tokenizer):
    chats = {
        name: {"history": chat["messages"], "add_generation_prompt": True}
        for name, chat in CONVERSATIONS.items()
        if "tools" not in chat
    }
    assert_same_answers(
        tokenizer.reference_chats(chats), tokenizer.genai_chats(chats), Fault.TOKENIZER
    )
