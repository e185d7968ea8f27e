"""No deletion, insertion or substitution outside the margin passes."""

from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace as changed

from genai_compat.compare import (
    assert_close,
    assert_same_segments,
    assert_same_text,
    assert_same_tokens,
    evidence,
)
from genai_compat.compare.margins import F32_MARGIN, REDUCED_CACHE, REDUCED_PRECISION, margin_for
from genai_compat.compare.mismatch import END, Mismatch
from genai_compat.compare.outputs import Output, Rival, Row, Segment, Step
from genai_compat.compare.values import ReferenceValues
from genai_compat.results.format import Stage
from genai_compat.stages.failure import StageFailure

STOP = 0
# Some tokens begin others, as in a real vocabulary.
WORDS = ["", "a", "ab", "b", " c", " cd", "é", "f"]
ANSWER = [1, 3, 4, 6, 7, 3, 4, 6]
CLOSE, FAR = F32_MARGIN / 2, F32_MARGIN * 1.01

token = st.integers(1, len(WORDS) - 1)
answers = st.lists(st.lists(token, min_size=1, max_size=8), min_size=1, max_size=3)
examples = settings(max_examples=60, deadline=None, database=None, derandomize=True)


def spelled(tokens):
    return "".join(WORDS[each] for each in tokens)


def row(tokens, ties=(), **fields):
    """Every other token is a rival: just outside the margin, but for `ties` by position."""
    steps = [
        Step(
            len(spelled(tokens[:position])),
            WORDS[chosen],
            [
                Rival(other, CLOSE if dict(ties).get(position) == other else FAR, word)
                for other, word in enumerate(WORDS)
                if other != chosen
            ],
        )
        for position, chosen in enumerate(tokens)
    ]
    return Row(spelled(tokens), tokens, steps=steps, end_tokens=[STOP], **fields)


def output(*sequences, **fields):
    return Output([Row(spelled(tokens), tokens) for tokens in sequences], F32_MARGIN, **fields)


def resuming(answer):
    return lambda _prompt, start: answer[len(start) :]


def segments(tokens):
    return [Segment(each * 0.02, 1, "x") for each in tokens]


@st.composite
def edited(draw):
    """Rows, and the same rows with one of them edited or cut."""
    rows = draw(answers)
    index = draw(st.integers(0, len(rows) - 1))
    start = draw(st.integers(0, len(rows[index])))
    end = draw(st.integers(start, len(rows[index])))
    wrong = rows[index][:start] + draw(st.lists(token, max_size=2)) + rows[index][end:]
    assume(wrong != rows[index])
    return rows, [*rows[:index], wrong, *rows[index + 1 :]], index


@examples
@given(answers)
def test_equal_rows_pass(rows):
    found = evidence.begin()
    for compare in (assert_same_tokens, assert_same_text):
        compare([row(tokens) for tokens in rows], output(*rows))
    assert (found.compared, found.ties) == (True, [])


@examples
@given(edited())
def test_no_edit_of_tokens_passes(case):
    right, wrong, index = case
    with pytest.raises(Mismatch) as caught:
        assert_same_tokens(list(map(row, right)), output(*wrong, resume=resuming(right[index])))
    assert caught.value.difference.row == index


@examples
@given(edited())
def test_no_edit_of_text_passes(case):
    right, wrong, index = case
    assume(spelled(right[index]) != spelled(wrong[index]))
    with pytest.raises(Mismatch):
        assert_same_text(list(map(row, right)), output(*wrong))


@examples
@given(edited())
def test_no_edit_of_beams_passes_even_at_equal_scores(case):
    right, wrong = ([row(tokens, score=-1.0, is_beam=True) for tokens in side] for side in case[:2])
    with pytest.raises(Mismatch):
        assert_same_tokens(right, Output(wrong, F32_MARGIN))


@examples
@given(edited())
def test_no_edit_of_segments_passes(case):
    right, wrong = ([Row("x", [1], segments=segments(each)) for each in side] for side in case[:2])
    with pytest.raises(Mismatch):
        assert_same_segments(right, Output(wrong, F32_MARGIN))


@examples
@given(st.lists(token, min_size=2, max_size=8), st.data())
def test_no_cut_passes_though_every_token_ties(tokens, data):
    cut = tokens[: data.draw(st.integers(0, len(tokens) - 1))]
    for compare in (assert_same_tokens, assert_same_text):
        with pytest.raises(Mismatch):
            compare([row(tokens)], replace(output(cut, resume=resuming(tokens)), margin=9))


@pytest.mark.parametrize("compare", [assert_same_tokens, assert_same_text])
@pytest.mark.parametrize("rows", [0, 1, 3])
def test_the_number_of_rows(compare, rows):
    with pytest.raises(Mismatch, match=f"{rows} sequences, not 2"):
        compare([row(ANSWER)] * 2, output(*[ANSWER] * rows))


@pytest.mark.parametrize(
    ("compare", "tokens"),
    [(assert_same_tokens, []), (assert_same_text, []), (assert_same_segments, ANSWER)],
)
def test_an_empty_reference_shows_nothing(compare, tokens):
    found = evidence.begin()
    with pytest.raises(StageFailure, match="shows nothing"):
        compare([row(tokens)], output(tokens))
    assert not found.compared


def test_agreeing_on_no_text_is_no_comparison():
    found = evidence.begin()
    assert_same_text([row([STOP])], output([]))
    assert not found.compared


def test_a_tie_resumes_from_the_reference():
    found, tied = evidence.begin(), [1, 3, 5, 1, 1, 1, 1, 1]
    assert_same_tokens([row(ANSWER, {2: 5})], output(tied, resume=resuming(ANSWER)))
    assert found.ties == ["row 0, token 2: gap 0.0005"]


@pytest.mark.parametrize("resumed", [[*ANSWER[:-1], 1], ANSWER[:-1], [*ANSWER, 1], []])
def test_a_fault_after_a_tie_is_found(resumed):
    tied = output([1, 3, 5, 1, 1, 1, 1, 1], resume=resuming(resumed))
    with pytest.raises(Mismatch):
        assert_same_tokens([row(ANSWER, {2: 5})], tied)


@pytest.mark.parametrize("compare", [assert_same_tokens, assert_same_text])
@pytest.mark.parametrize(
    ("ties", "tokens"),
    [({6: 1}, [*ANSWER[:6], 1]), ({6: STOP}, [*ANSWER[:6], STOP]), ({7: 1}, [*ANSWER[:7], 1, 3])],
    ids=["cut", "ended", "overrun"],
)
def test_a_tie_excuses_no_wrong_length(compare, ties, tokens):
    with pytest.raises(Mismatch):
        compare([row(ANSWER, ties)], output(tokens, resume=resuming(ANSWER)))


def test_a_late_tie_in_text_says_how_much_was_compared():
    found = evidence.begin()
    assert_same_text([row(ANSWER, {6: 1})], output([*ANSWER[:6], 1, 3]))
    assert (len(found.ties), found.details) == (1, {"tokens_compared": 6, "tokens": 8})


def test_an_early_tie_in_text_is_no_evidence():
    with pytest.raises(StageFailure, match="1 of 8 tokens"):
        assert_same_text([row(ANSWER, {1: 7})], output([1, 7, *ANSWER[2:]]))


def test_a_tie_in_a_conversation_leaves_later_turns_unseen():
    turns = output([*ANSWER[:6], 1, 3], ANSWER, is_conversation=True)
    with pytest.raises(StageFailure, match="6 of 16 tokens"):
        assert_same_text([row(ANSWER, {6: 1}), row(ANSWER)], turns)


def test_a_tie_elsewhere_excuses_nothing_in_text():
    with pytest.raises(Mismatch):
        assert_same_text([row([*ANSWER, 2, 7, 7], {8: 1})], output([*ANSWER, 2, 7, 3]))


def test_beams_swap_only_at_like_scores():
    def swap(gap):
        beams = [row([1, 3], score=-1.0, is_beam=True), row([1, 4], score=-1.0 - gap, is_beam=True)]
        assert_same_tokens(beams, Output(beams[::-1], F32_MARGIN))

    swap(CLOSE)
    with pytest.raises(Mismatch):
        swap(FAR)


@pytest.mark.parametrize("score", [-1.01, None, float("nan")])
def test_a_wrong_beam_score(score):
    with pytest.raises(Mismatch, match="score"):
        assert_same_tokens(
            [row(ANSWER, score=-1.0, is_beam=True)], Output([row(ANSWER, score=score)], F32_MARGIN)
        )


def test_a_negative_length_penalty_magnifies_a_beams_error_and_no_other():
    def compare(error, *, is_beam=True):
        expected = row([1, 2, 3, 4], score=-160.0, is_beam=is_beam)
        actual = changed(expected, score=-160.0 + error)
        assert_same_tokens([expected], Output([actual], F32_MARGIN, length_penalty=-2))

    limit = 4 * 4**2 * F32_MARGIN
    compare(0.9 * limit)
    with pytest.raises(Mismatch, match="score"):
        compare(1.1 * limit)
    with pytest.raises(Mismatch, match="score"):
        compare(0.1 * limit, is_beam=False)


def test_a_mismatch_describes_the_place():
    with pytest.raises(Mismatch) as caught:
        assert_same_tokens([row(ANSWER)], output(ANSWER[:2], spell=WORDS.__getitem__))
    difference = caught.value.difference
    assert (difference.prefix, difference.expected, difference.actual) == ("ab", " c (4)", END)


def test_other_prompt_ids_are_the_tokenizers_fault():
    with pytest.raises(Mismatch) as caught:
        assert_same_tokens([row(ANSWER, prompt_tokens=[1])], output(ANSWER))
    assert caught.value.fault == "tokenizer"


@pytest.mark.parametrize(
    ("compare", "field", "values"),
    [
        (assert_same_tokens, "tokens", [[1], [3], [4]]),
        (assert_same_tokens, "score", [-1.0, -2.0, -3.0]),
        (assert_same_segments, "segments", [segments([1]), segments([2]), segments([3])]),
    ],
)
@pytest.mark.parametrize(("side", "fault"), [(0, "runtime"), (1, "export"), (2, "undetermined")])
def test_optimum_locates_the_fault(compare, field, values, side, fault):
    rows = [[changed(row([1]), **{field: value})] for value in values]
    with pytest.raises(Mismatch) as caught:
        compare(rows[0], Output(rows[1], F32_MARGIN, second_opinion=lambda: rows[side]))
    assert caught.value.fault == fault


def test_a_failing_second_opinion_keeps_the_mismatch():
    def refuse():
        raise StageFailure(Stage.EXPORT, "no")

    with pytest.raises(Mismatch, match="undetermined"):
        assert_same_text([row([1])], output([3], second_opinion=refuse))


@pytest.mark.parametrize(
    ("hint", "cache", "margin"),
    [
        ("f32", "f32", F32_MARGIN),
        ("FP32", "F32", F32_MARGIN),
        ("f32", "u8", REDUCED_CACHE),
        ("bf16", "f32", 1),
    ],
)
def test_margins(hint, cache, margin):
    assert margin_for({"INFERENCE_PRECISION_HINT": hint, "KV_CACHE_PRECISION": cache}) == margin
    assert margin_for({}) == REDUCED_PRECISION


@pytest.mark.parametrize("compare", [assert_same_tokens, assert_same_text])
def test_a_score_that_moves_under_equal_tokens(compare):
    def answering(error):
        compare([row(ANSWER, score=-9.0)], Output([row(ANSWER, score=-9.0 + error)], F32_MARGIN))

    answering(F32_MARGIN * len(ANSWER) / 2)
    for error in (F32_MARGIN * len(ANSWER) * 1.1, 9, float("nan")):
        with pytest.raises(Mismatch, match="The score of row 0"):
            answering(error)


@pytest.mark.parametrize("compare", [assert_same_tokens, assert_same_text])
def test_a_tie_leaves_only_its_own_score_uncompared(compare):
    def answering(score):
        rows = [row([*ANSWER[:6], 1, 3], score=-5.0), row(ANSWER, score=score)]
        reference = [row(ANSWER, {6: 1}, score=-9.0), row(ANSWER, score=-9.0)]
        compare(reference, Output(rows, F32_MARGIN, resume=resuming(ANSWER)))

    answering(-9.0)
    with pytest.raises(Mismatch, match="The score of row 1"):
        answering(-8.0)


@pytest.mark.parametrize(("side", "fault"), [(0, "runtime"), (1, "export"), (2, "undetermined")])
def test_optimum_locates_a_fault_in_values(side, fault):
    values = [[0.1, 0.2], [0.1, 0.3], [0.1, 0.4]]
    with pytest.raises(Mismatch) as caught:
        assert_close(ReferenceValues(values[0], lambda: values[side]), values[1], 1e-5)
    assert (caught.value.fault, caught.value.answer.scores) == (fault, (0.1, 0.3))
