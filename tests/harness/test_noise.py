"""Telling a slowdown from noise, on seeded timings."""

import random

import pytest

from genai_compat.latency.noise import FEWEST_REPEATS, change

ROUNDS, TRIALS = 15, 200


def verdicts(slowdown, noise):
    chance = random.Random(0)

    def timings(factor):
        # The machine slows down threefold during the run, for both sides alike.
        drift = (1 + 2 * number / ROUNDS for number in range(ROUNDS))
        return [factor * each * chance.lognormvariate(0, noise) for each in drift]

    return {change(timings(1), timings(slowdown)).verdict for _ in range(TRIALS)}


@pytest.mark.parametrize(("slowdown", "verdict"), [(1.2, "slower"), (1 / 1.2, "faster")])
def test_a_change_of_a_fifth_is_found(slowdown, verdict):
    assert verdicts(slowdown, noise=0.03) == {verdict}


@pytest.mark.parametrize("noise", [0.01, 0.05])
def test_like_programs_are_within_noise(noise):
    assert verdicts(1, noise) == {"within noise"}


def test_a_few_stalls_are_no_slowdown():
    assert change([1] * ROUNDS, [9] * 4 + [1] * (ROUNDS - 4)).verdict == "within noise"


def test_the_fewest_rounds_are_just_enough():
    assert change([1] * FEWEST_REPEATS, [2] * FEWEST_REPEATS).verdict == "slower"
    with pytest.raises(ValueError, match="too few"):
        change([1] * (FEWEST_REPEATS - 1), [2] * (FEWEST_REPEATS - 1))
