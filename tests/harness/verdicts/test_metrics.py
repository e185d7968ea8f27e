"""Comparisons of plain values, WWB's metrics and the graph checks."""

import numpy as np
import pytest

from genai_compat.compare import assert_close, assert_differs, assert_equal, evidence, graph, wwb
from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.outputs import Row
from genai_compat.models.layers import layers_of
from genai_compat.results.format import Fault
from genai_compat.stages.failure import StageFailure

TEXT = "the sky is blue since air scatters light"
INPUTS = ["input_ids", "attention_mask", "beam_idx"]
TWO = layers_of({"n_layer": 2})
STATEFUL = {"ReadValue": 4, "Assign": 4, "ScaledDotProductAttention": 2}


def score(expected, actual):
    sides = (
        wwb.EmbeddedAnswer(text, text.split(), wwb.letter_counts(text))
        for text in (expected, actual)
    )
    return wwb.score(*sides)


@pytest.mark.parametrize(
    ("expected", "fault", "counts"),
    [([1], Fault.RUNTIME, True), ([1], Fault.REFERENCE, False), ("", Fault.RUNTIME, False)],
)
def test_what_counts_as_a_comparison(expected, fault, counts):
    found = evidence.begin()
    assert_equal(expected, expected, fault)
    assert found.compared is counts


@pytest.mark.parametrize("actual", [[0, 0.2], [0], 0, [0, np.nan], [[0, 0]]])
def test_values_that_are_not_close(actual):
    assert_close([0, 0], [0, 0.05], 0.1)
    with pytest.raises(Mismatch):
        assert_close([0, 0], actual, 0.1)


def test_bytes_do_not_wrap_around():
    with pytest.raises(Mismatch):
        assert_close(np.uint8([0]), np.uint8([255]), 2)


@pytest.mark.parametrize(
    "compare",
    [
        lambda: assert_close([], [], 1),
        lambda: assert_differs([Row("a", [1])], [Row("a", [1])]),
        lambda: wwb.assert_within([], wwb.UNMOVED),
        lambda: wwb.assert_within([score("", "")], wwb.UNMOVED),
        lambda: wwb.word_error_rate(["..."], [""]),
    ],
)
def test_comparisons_that_show_nothing(compare):
    with pytest.raises(StageFailure, match="shows nothing"):
        compare()


def test_divergence():
    moved = score(TEXT, TEXT.replace("is blue", "is"))
    assert (moved.fdt, moved.sdt, moved.fdt_norm, moved.sdt_norm) == (3, 1, 3 / 8, 1 / 8)


@pytest.mark.parametrize("thresholds", [wwb.UNMOVED, *wwb.THRESHOLDS.values()])
def test_cut_and_empty_answers_meet_no_threshold(thresholds):
    same = [score(TEXT, TEXT)] * 20
    wwb.assert_within(same, thresholds)
    with pytest.raises(Mismatch, match="similarity"):
        wwb.assert_within([score(TEXT, "the sky is blue")], thresholds)
    with pytest.raises(Mismatch, match="1 of 21 answers are empty"):
        wwb.assert_within([*same, score(TEXT, " ")], thresholds)


def test_rounding_hides_no_move():
    long = "a " * 30_000
    with pytest.raises(Mismatch):
        wwb.assert_within([score(long + "a", long + "b")], wwb.UNMOVED)


@pytest.mark.parametrize(("actual", "rate"), [("It's RAINING!", 0), ("it's", 0.5), ("", 1)])
def test_word_error_rate(actual, rate):
    assert wwb.word_error_rate(["it's raining"], [actual]) == rate


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        (graph.stateful_problems, STATEFUL, {"Assign": 3}),
        (graph.stateful_problems, STATEFUL, {"ScaledDotProductAttention": 0}),
        (graph.paged_problems, {"PagedAttentionExtension": 2}, {"ReadValue": 1}),
        (graph.fusion_problems, STATEFUL, {"Softmax": 1}),
    ],
)
def test_graph_checks(check, right, wrong):
    assert check(graph.Graph(INPUTS, right), TWO) == []
    assert check(graph.Graph(INPUTS, right | wrong), TWO)
    assert check(graph.Graph([], {}), TWO)


@pytest.mark.parametrize("inputs", [INPUTS[:2], [*INPUTS, "past_key_values.0.key"]])
def test_a_stateless_graph(inputs):
    assert graph.stateful_problems(graph.Graph(inputs, STATEFUL), TWO)


@pytest.mark.parametrize(
    ("config", "states", "attentions"),
    [
        ({"layer_types": ["conv", "full_attention"]}, 3, 1),
        ({"layers_block_type": ["mamba", "hybrid", "moe"]}, 6, 1),
        ({"model_type": "mamba", "num_hidden_layers": 2}, 4, 0),
        ({"num_hidden_layers": 4, "num_kv_shared_layers": 2}, 4, 4),
    ],
)
def test_layers_with_no_attention_or_no_cache(config, states, attentions):
    counts = {"ReadValue": states, "Assign": states, "ScaledDotProductAttention": attentions}
    assert graph.stateful_problems(graph.Graph(INPUTS, counts), layers_of(config)) == []
    assert graph.stateful_problems(graph.Graph(INPUTS, counts | {"Assign": 0}), layers_of(config))
