"""Decoding with tokenizers of every shape: whole, in batches, and as a stream."""

import re

import pytest

from genai_compat.compare import assert_same_answers
from genai_compat.models.real import MORE_TOKENIZERS
from genai_compat.pipelines.tokenizer import shapes
from genai_compat.results.format import Fault
from genai_compat.samples.tokenizer_texts import TEXTS

WITH_A_FILE = (*shapes.FAMILIES, *shapes.DECODERS, *shapes.ODD_VOCABULARIES)
# tokenizer.json does not know of `clean_up_tokenization_spaces`.
EVERY_SHAPE = (*WITH_A_FILE, *shapes.CLEANING, shapes.SPM_UNIGRAM, *MORE_TOKENIZERS)
OF_BYTES = (shapes.GPT2, shapes.LLAMA2)
STREAMED = (*shapes.FAMILIES, *shapes.CLEANING, *shapes.SENTENCEPIECE)

skipping = pytest.mark.parametrize("skip", [True, False], ids=["skipping", "keeping"])
needs_streamer = pytest.mark.requires("openvino-genai>=2025.1", reason="TextStreamer came then")


def cut_characters(tokenizer):
    """Rows that end, or begin, inside a character of three or four bytes."""
    row = tokenizer.reference_rows({"text": "a ☃ 🦉"})["text"]
    ends = {f"first-{count}": row[:count] for count in range(1, len(row))}
    return ends | {f"last-{count}": row[-count:] for count in (1, 2, 3)}


@pytest.mark.models(*WITH_A_FILE)
@skipping
def test_transformers_against_file(tokenizer, skip):
    rows = tokenizer.file_rows(TEXTS)
    expected = tokenizer.file_texts(rows, skip_special_tokens=skip)
    actual = tokenizer.reference_texts(rows, skip_special_tokens=skip)
    assert_same_answers(expected, actual, Fault.REFERENCE)


@pytest.mark.models(*WITH_A_FILE)
@skipping
def test_genai_against_file(tokenizer, skip):
    rows = tokenizer.file_rows(TEXTS)
    expected = tokenizer.file_texts(rows, skip_special_tokens=skip)
    actual = tokenizer.genai_texts(rows, skip_special_tokens=skip)
    assert_same_answers(expected, actual, Fault.TOKENIZER)


def assert_decodes_alike(tokenizer, rows, skip):
    expected = tokenizer.reference_texts(rows, skip_special_tokens=skip)
    actual = tokenizer.genai_texts(rows, skip_special_tokens=skip)
    assert_same_answers(expected, actual, Fault.TOKENIZER)


@pytest.mark.models(*EVERY_SHAPE)
@skipping
def test_genai_against_transformers(tokenizer, skip):
    assert_decodes_alike(tokenizer, tokenizer.reference_rows(TEXTS), skip)


@pytest.mark.models(*shapes.SENTENCEPIECE)
def test_genai_against_sentencepiece(tokenizer):
    texts = {name: text for name, text in TEXTS.items() if "s>" not in text}
    rows = tokenizer.reference_rows(texts)
    actual = tokenizer.genai_texts(rows, skip_special_tokens=True)
    assert_same_answers(tokenizer.sentencepiece_texts(rows), actual, Fault.TOKENIZER)


@pytest.mark.models(*shapes.WITH_ADDED_TOKENS)
@skipping
def test_added_tokens(tokenizer, skip):
    texts = {name: f"one {token['content']} two" for name, token in shapes.ADDED_TOKENS.items()}
    assert_decodes_alike(tokenizer, tokenizer.file_rows(texts), skip)


@pytest.mark.models(*OF_BYTES)
def test_parts_of_characters(tokenizer):
    """Unicode leaves it open how many replacement characters stand for a run of bad bytes."""

    def merged(texts):
        return {name: re.sub("\ufffd+", "\ufffd", text) for name, text in texts.items()}

    rows = cut_characters(tokenizer)
    expected = tokenizer.reference_texts(rows, skip_special_tokens=True)
    assert any("\ufffd" in text for text in expected.values())
    actual = tokenizer.genai_texts(rows, skip_special_tokens=True)
    assert_same_answers(merged(expected), merged(actual), Fault.TOKENIZER)


@pytest.mark.models(shapes.GPT2, shapes.LLAMA2, shapes.T5, shapes.BERT)
@pytest.mark.parametrize(
    "row", [[], [2, 2], [70, 100_000, 71]], ids=["empty", "only-special", "past-the-vocabulary"]
)
def test_odd_rows(tokenizer, row):
    """A model's embedding is often larger than its vocabulary, so it can give such an id."""
    assert_decodes_alike(tokenizer, {"row": row}, skip=True)


@pytest.mark.models(*OF_BYTES, shapes.NO_PADDING_TOKEN)
@pytest.mark.parametrize("form", ["lists", "uneven-lists", "tensor"])
@skipping
def test_batch_equals_its_rows(tokenizer, form, skip):
    rows = tokenizer.reference_rows({name: TEXTS[name] for name in ("special-between", "prose")})
    if form != "uneven-lists":
        rows = {name: row[:8] for name, row in rows.items()}
    alone = tokenizer.genai_texts(rows, skip_special_tokens=skip)
    assert alone != tokenizer.genai_texts(rows, skip_special_tokens=not skip)
    batch = tokenizer.genai_batch_texts(rows, as_tensor=form == "tensor", skip_special_tokens=skip)
    assert_same_answers(alone, batch, Fault.RUNTIME)


@needs_streamer
@pytest.mark.models(*STREAMED)
@pytest.mark.parametrize("step", [1, 3], ids=["singly", "in-threes"])
def test_stream_equals_the_whole(tokenizer, step):
    rows = tokenizer.reference_rows({name: text for name, text in TEXTS.items() if name != "lines"})
    whole = tokenizer.genai_texts(rows, skip_special_tokens=True)
    assert_same_answers(whole, tokenizer.genai_streams(rows, step), Fault.RUNTIME)


@needs_streamer
@pytest.mark.models(*STREAMED)
def test_stream_of_lines(tokenizer):
    rows = tokenizer.reference_rows({"lines": TEXTS["lines"], "code": "if a:\n    b\n\nc"})
    whole = tokenizer.genai_texts(rows, skip_special_tokens=True)
    assert_same_answers(whole, tokenizer.genai_streams(rows), Fault.RUNTIME)


@needs_streamer
@pytest.mark.models(*OF_BYTES, shapes.SPM_BPE)
def test_stream_of_parts_of_characters(tokenizer):
    rows = cut_characters(tokenizer)
    whole = tokenizer.genai_texts(rows, skip_special_tokens=True)
    assert_same_answers(whole, tokenizer.genai_streams(rows), Fault.RUNTIME)


@pytest.mark.requires("openvino-genai>=2025.4", reason="the streamer's parameters came then")
@pytest.mark.models(*OF_BYTES)
def test_stream_keeping_special_tokens(tokenizer):
    rows = tokenizer.reference_rows({"text": TEXTS["special-between"]})
    whole = tokenizer.genai_texts(rows, skip_special_tokens=False)
    assert "</s>" in whole["text"]
    streamed = tokenizer.genai_streams(rows, skip_special_tokens=False)
    assert_same_answers(whole, streamed, Fault.RUNTIME)


@needs_streamer
@pytest.mark.models(shapes.LLAMA2)
@pytest.mark.parametrize("earlier", ["one two", "one two</s></s>"], ids=["text", "special"])
def test_used_streamer_equals_a_new_one(tokenizer, earlier):
    rows = tokenizer.reference_rows({"earlier": earlier, "text": "only a test"})
    after = rows.pop("earlier")
    used = tokenizer.genai_streams(rows, after=after)
    assert_same_answers(tokenizer.genai_streams(rows), used, Fault.RUNTIME)
