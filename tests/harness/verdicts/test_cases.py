"""One test may hold many cases, and its wrong answer must then hide none of them."""

import pytest

from genai_compat.compare import assert_same_answers
from genai_compat.compare.mismatch import Mismatch
from genai_compat.results.format import Fault
from genai_compat.stages.failure import StageFailure

RIGHT = {"first": "a" * 200, "second": "b" * 200}


def wrong_answer(**changes):
    with pytest.raises(Mismatch) as mismatch:
        assert_same_answers(RIGHT, RIGHT | changes, Fault.TOKENIZER)
    return mismatch.value.answer


def test_a_second_fault_changes_the_answer():
    known = "x" + "a" * 199
    answers = [
        wrong_answer(first=known),
        wrong_answer(first=known, second="c"),
        wrong_answer(first=known + "far from the first difference"),
    ]
    assert len({answer.output for answer in answers}) == 3


def test_the_answer_quotes_only_a_few_characters():
    assert len(wrong_answer(first="x" * 5000).output) < 40


@pytest.mark.parametrize(("expected", "actual"), [({}, {}), (RIGHT, {"first": RIGHT["first"]})])
def test_missing_cases_are_no_agreement(expected, actual):
    with pytest.raises(StageFailure, match="shows nothing"):
        assert_same_answers(expected, actual, Fault.TOKENIZER)
