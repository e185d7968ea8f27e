"""Encoding with tokenizers of every shape. Each pair of the three witnesses has its test."""

import pytest

from genai_compat.compare import assert_same_answers
from genai_compat.models.real import MORE_TOKENIZERS
from genai_compat.pipelines.tokenizer import shapes
from genai_compat.results.format import Fault
from genai_compat.samples.tokenizer_texts import TEXTS, UNUSUAL_TEXTS

WITH_A_FILE = (
    *shapes.FAMILIES,
    *shapes.MODELS,
    *shapes.NORMALIZERS,
    *shapes.PRE_TOKENIZERS,
    *shapes.POST_PROCESSORS,
    *shapes.ODD_VOCABULARIES,
    *shapes.RARE_PARTS,
    *MORE_TOKENIZERS,
)


def around(token):
    return {
        "alone": token,
        "spaced": f"one  {token}  two",
        "joined": f"one{token}two",
        "lines": f"one\n{token}\ntwo",
        "twice": f"{token} {token}{token} a",
    }


def cases(*more_shapes):
    """A shape has one test for the usual texts, and one for each text that is a case of its own."""
    usual = [(shape, "texts", TEXTS) for shape in (*WITH_A_FILE, *more_shapes)]
    unusual = [
        (shape, name, {name: text})
        for shape in (shapes.GPT2, shapes.LLAMA2, shapes.T5, shapes.BERT, *more_shapes)
        for name, text in UNUSUAL_TEXTS.items()
    ]
    unknown = [(shape, "unknown", {"unknown": UNUSUAL_TEXTS["unknown"]}) for shape in shapes.MODELS]
    added = [
        (shape, name, around(token["content"]))
        for shape in shapes.WITH_ADDED_TOKENS
        for name, token in shapes.ADDED_TOKENS.items()
    ]
    return pytest.mark.parametrize(
        ("recipe", "texts"),
        [
            pytest.param(shape, texts, id=f"{shape}-{name}")
            for shape, name, texts in (*usual, *unusual, *unknown, *added)
        ],
    )


@cases()
def test_transformers_against_file(tokenizer, texts):
    expected, actual = tokenizer.file_rows(texts), tokenizer.reference_rows(texts)
    assert_same_answers(tokenizer.spelled(expected), tokenizer.spelled(actual), Fault.REFERENCE)


@cases()
def test_genai_against_file(tokenizer, texts):
    expected, actual = tokenizer.file_rows(texts), tokenizer.genai_rows(texts)
    assert_same_answers(tokenizer.spelled(expected), tokenizer.spelled(actual), Fault.TOKENIZER)


@cases(*shapes.SENTENCEPIECE)
def test_genai_against_transformers(tokenizer, texts):
    expected, actual = tokenizer.reference_rows(texts), tokenizer.genai_rows(texts)
    assert_same_answers(tokenizer.spelled(expected), tokenizer.spelled(actual), Fault.TOKENIZER)
