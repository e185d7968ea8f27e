"""What to try comes from the model's own files."""

import pytest

from genai_compat.models.lengths import boundaries, context_length, lengths
from genai_compat.models.settings import needs_top_k, own_settings
from genai_compat.samples.texts import long_text, repeating_text

DYNAMIC = {"rope_type": "dynamic", "factor": 4.0}
PHI = {
    "max_position_embeddings": 131072,
    "original_max_position_embeddings": 4096,
    "rope_scaling": {"type": "su"},
}


@pytest.mark.parametrize(
    ("config", "context", "found"),
    [
        ({"n_positions": 1024}, 1024, {}),
        ({"max_position_embeddings": 512, "rope_scaling": DYNAMIC}, 2048, {"RoPE threshold": 512}),
        (
            {"max_position_embeddings": 512, "rope_parameters": DYNAMIC},
            2048,
            {"RoPE threshold": 512},
        ),
        (PHI, 131072, {"RoPE threshold": 4096}),
        ({"text_config": {"sliding_window": 512}}, None, {"sliding window": 512}),
        ({"sliding_window": 4096, "max_position_embeddings": 4096}, 4096, {}),
        ({"model_type": "qwen2", "sliding_window": 512}, None, {}),
    ],
)
def test_boundaries(config, context, found):
    assert context_length(config) == context
    assert boundaries(config) == found | {"prefill chunk": 256}


def test_lengths_lie_on_both_sides():
    config = {"max_position_embeddings": 512, "rope_scaling": DYNAMIC}
    assert {str(length): length.tokens for length in lengths(config, 8192)} == {
        "below-rope-threshold": 500,
        "across-rope-threshold": 508,
        "beyond-rope-threshold": 819,
        "below-prefill-chunk": 244,
        "across-prefill-chunk": 252,
        "beyond-prefill-chunk": 409,
        "long-prompt": 1016,
    }


@pytest.mark.parametrize(
    ("config", "longest", "most"), [(PHI, 4200, 4200), ({"n_positions": 300}, 8192, 292)]
)
def test_no_length_passes_the_limit_or_the_context(config, longest, most):
    assert max(length.tokens for length in lengths(config, longest)) == most


def test_only_settings_that_bear_on_the_answer():
    idle = {"_from_model_config": True, "pad_token_id": 0, "num_beams": 1, "suppress_tokens": []}
    unused = {"temperature": 0.7, "length_penalty": 2.0}
    live = {"eos_token_id": 0, "no_repeat_ngram_size": 6, "a_new_key": 1}
    assert own_settings(idle | unused | live) == live
    assert own_settings(unused | {"do_sample": True}) == {"temperature": 0.7, "do_sample": True}


def test_sampling_without_a_top_k_gets_that_of_transformers():
    configs = [{"do_sample": True}, {"do_sample": True, "top_k": 20}, {}]
    assert list(map(needs_top_k, configs)) == [True, False, False]


@pytest.mark.parametrize("count", [1, 6, 500])
def test_texts_are_long_enough(count):
    assert len(long_text(count).split()) >= count
    words = repeating_text(count).split()
    assert " ".join(words[:count]) == " ".join(words[-count:])
