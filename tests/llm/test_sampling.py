"""Sampling cannot match token for token, so its properties are tested, with fixed seeds."""

import numpy as np
import pytest

from genai_compat.compare import assert_close, assert_equal, assert_same_tokens
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.results.format import Fault
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.models(LLAMA, SMOLLM2)

PROMPT = "My favourite animal is the"
GREEDY = TextRequest(PROMPT, max_new_tokens=10)
DRAWS = 200


def probabilities(llm, temperature=1.0):
    logits = llm.reference_logits(PROMPT).astype(float) / temperature
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def first_tokens(llm, **options):
    """Several requests, because a pipeline runs at most a few hundred sequences at once."""
    request = TextRequest(PROMPT, max_new_tokens=1, do_sample=True, num_return_sequences=DRAWS)
    outputs = (llm.genai(request.but(rng_seed=seed, **options)) for seed in range(1, 6))
    return [row.tokens[0] for output in outputs for row in output.rows]


def test_top_k_of_one_is_greedy(llm):
    sampled = llm.genai(GREEDY.but(do_sample=True, top_k=1, rng_seed=1))
    assert_same_tokens(llm.reference(GREEDY), sampled)


def test_the_seed_decides(llm):
    first, other, again = (
        llm.genai(GREEDY.but(do_sample=True, temperature=1.5, rng_seed=seed)).rows[0].tokens
        for seed in (1, 2, 1)
    )
    assert first == again
    assert first != other


def test_top_k_is_the_support(llm):
    leaders = np.argsort(-probabilities(llm))[:4].tolist()
    assert_equal(sorted(leaders), sorted(set(first_tokens(llm, top_k=4))), Fault.RUNTIME)


def test_top_p_is_the_support(llm):
    chances = probabilities(llm)
    leaders = np.argsort(-chances)[:3]
    # Halfway into the third token, far from any rounding.
    top_p = float(chances[leaders].sum() - chances[leaders[-1]] / 2)
    drawn = set(first_tokens(llm, top_p=top_p))
    assert_equal(sorted(leaders.tolist()), sorted(drawn), Fault.RUNTIME)


@pytest.mark.parametrize("temperature", [0.5, 1.0])
def test_frequencies(llm, temperature):
    chances, drawn = probabilities(llm, temperature), first_tokens(llm, temperature=temperature)
    frequencies = np.bincount(drawn, minlength=len(chances)) / len(drawn)
    # Four standard deviations of a frequency, at the most.
    tolerance = 2 / len(drawn) ** 0.5
    assert np.abs(chances - probabilities(llm, 1.5 - temperature)).max() > 2 * tolerance
    assert_close(chances, frequencies, tolerance)
