"""Below f32, an answer may move only as far as the model's own rounding explains."""

import pytest

from genai_compat.compare import evidence
from genai_compat.compare.drift import assert_close_as_rounded, assert_within_rounding
from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.outputs import Output, Row

REFERENCE = [Row("abcd", tokens=[1, 2, 3, 4], end_tokens=[0])]
MOVED = Row("abxy", tokens=[1, 2, 8, 9])


def judge(row, gaps, errors):
    evidence.begin()
    follow = {"gaps": gaps, "errors": errors}
    assert_within_rounding([(REFERENCE, Output([row], 1.0), lambda _: follow)])
    return evidence.current().details


def test_the_same_drift_passes_for_one_model_and_fails_for_another():
    details = judge(MOVED, [0, 0, 0.5, 0], [0.3] * 4)
    assert (details["drift"], details["limit"]) == (0.5, 0.6)
    with pytest.raises(Mismatch, match=r"rounding explains 0\.4"):
        judge(MOVED, [0, 0, 0.5, 0], [0.2] * 4)


def test_an_answer_of_poor_tokens_fails_though_each_is_within_the_limit():
    with pytest.raises(Mismatch):
        judge(MOVED, [5] * 4, [3] * 4)


@pytest.mark.parametrize("row", [Row("ab", tokens=[1, 2]), Row("")])
def test_a_cut_answer_fails_though_its_tokens_are_right(row):
    with pytest.raises(Mismatch, match="was cut"):
        judge(row, [0, 0], [1, 1])


@pytest.mark.parametrize("actual", [1.3, float("nan")])
def test_values_further_off_than_rounding_fail(actual):
    assert_close_as_rounded([1.0], [0.9], [1.15])
    with pytest.raises(Mismatch):
        assert_close_as_rounded([1.0], [0.9], [actual])
