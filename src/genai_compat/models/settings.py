"""The keys of a model's generation_config.json that bear on its answers."""

from collections.abc import Mapping
from typing import Any

NEUTRAL: dict[str, Any] = {
    "do_sample": False,
    "temperature": 1.0,
    "top_p": 1.0,
    "typical_p": 1.0,
    "epsilon_cutoff": 0.0,
    "eta_cutoff": 0.0,
    "num_beams": 1,
    "num_beam_groups": 1,
    "diversity_penalty": 0.0,
    "length_penalty": 1.0,
    "early_stopping": False,
    "num_return_sequences": 1,
    "min_length": 0,
    "min_new_tokens": 0,
    "repetition_penalty": 1.0,
    "no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1.0,
    "encoder_no_repeat_ngram_size": 0,
    "guidance_scale": 1.0,
    "renormalize_logits": False,
    "remove_invalid_values": False,
    "token_healing": False,
    "return_timestamps": False,
    "condition_on_prev_tokens": False,
}
"""The value with which a key does nothing in transformers. For any other key that is None."""
SAMPLING = frozenset(
    {"do_sample", "temperature", "top_k", "top_p", "min_p", "top_h", "typical_p"}
    | {"epsilon_cutoff", "eta_cutoff"}
)
BEAMS = frozenset(
    {"num_beams", "num_beam_groups", "diversity_penalty", "length_penalty", "early_stopping"}
    | {"num_return_sequences"}
)
DEFAULT_TOP_K = 50
"""What transformers samples from where the model names no `top_k`. GenAI takes all tokens."""

# Names of tokens, ways to compute the same answer, and the length, which the caller gives.
_IDLE = frozenset(
    {"transformers_version", "bos_token_id", "pad_token_id", "decoder_start_token_id"}
    | {"use_cache", "cache_implementation", "cache_config", "compile_config", "disable_compile"}
    | {"low_memory", "return_dict_in_generate", "max_length", "max_new_tokens"}
    | {"alignment_heads", "is_multilingual", "lang_to_id", "task_to_id"}
    | {"no_timestamps_token_id", "prev_sot_token_id"}
)
_IDLE_PREFIXES = ("_", "output_", "assistant_", "num_assistant_", "target_lookbehind")


def own_settings(generation_config: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that change what transformers answers when the caller gives only a length."""
    found = {
        key: value
        for key, value in generation_config.items()
        if key not in _IDLE and not key.startswith(_IDLE_PREFIXES)
        if value not in (None, [], {}) and (key not in NEUTRAL or value != NEUTRAL[key])
    }
    unused = set() if "do_sample" in found else set(SAMPLING)
    unused |= set() if "num_beams" in found else BEAMS - {"num_return_sequences"}
    return {key: value for key, value in found.items() if key not in unused}


def needs_top_k(generation_config: Mapping[str, Any]) -> bool:
    """Whether GenAI must be told `DEFAULT_TOP_K` to sample as transformers does."""
    return bool(generation_config.get("do_sample")) and generation_config.get("top_k") is None
