"""What the catalogue cannot work out from a config class, written by hand."""

from dataclasses import replace
from typing import Any

from genai_compat.models.recipe import Limit
from genai_compat.models.rope_scalings import LONGROPE, THRESHOLD
from genai_compat.models.shrinking import LAYERS
from genai_compat.models.tiny_llms import SAMPLE_FITS_THE_WINDOW

# The decoder of a translation model, by itself.
_DECODER_ONLY = {
    "is_decoder": True,
    "is_encoder_decoder": False,
    "decoder_start_token_id": 0,
    "forced_eos_token_id": None,
}
# Granite scales attention by this alone, and its default of 1 magnifies rounding errors.
_GRANITE = {
    "attention_multiplier": 0.25,
    "embedding_multiplier": 2.0,
    "residual_multiplier": 0.5,
    "logits_scaling": 2.0,
}
_ALTERNATING = {"sliding_window_pattern": LAYERS}
_PER_LAYER_VOCABULARY = {"vocab_size_per_layer_input": 128}
_CONVOLUTION = {"layer_types": ["conv", "full_attention"]}
_GATED_DELTA = {"partial_rotary_factor": 0.5}

OVERRIDES: dict[str, dict[str, Any]] = {
    "afmoe": {"global_attn_every_n_layers": LAYERS},
    "bart": _DECODER_ONLY,
    "bigbird_pegasus": _DECODER_ONLY | {"block_size": 16},
    "blenderbot": _DECODER_ONLY | {"encoder_no_repeat_ngram_size": 0},
    "blenderbot_small": _DECODER_ONLY,
    "cohere": {"logit_scale": 0.5},
    "cohere2": _ALTERNATING | {"logit_scale": 0.5},
    "dbrx": {
        "attn_config": {"kv_n_heads": 2, "rope_theta": 10000.0, "clip_qkv": 8.0},
        "ffn_config": {"ffn_hidden_size": 32, "moe_num_experts": 4, "moe_top_k": 2},
    },
    # Its attention makes keys and values for every head.
    "deepseek_v3": {"num_key_value_heads": 4},
    "exaone4": _ALTERNATING,
    # Its last two layers read the cache of the first two.
    "gemma3n_text": _PER_LAYER_VOCABULARY
    | {
        "num_hidden_layers": 2 * LAYERS,
        "num_kv_shared_layers": LAYERS,
        "layer_types": ["sliding_attention", "full_attention"] * 2,
        "activation_sparsity_pattern": [0.95, 0.0, 0.0, 0.0],
    },
    "gemma4_text": _PER_LAYER_VOCABULARY,
    "gemma4_unified_text": {"global_head_dim": 32, "use_bidirectional_attention": None},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]]},
    "granite": _GRANITE,
    "granitemoe": _GRANITE,
    "granitemoehybrid": _GRANITE | {"layer_types": ["mamba", "attention"]},
    "lfm2": _CONVOLUTION | {"block_multiple_of": 16},
    "lfm2_moe": _CONVOLUTION,
    "llama4_text": {"no_rope_layer_interval": LAYERS, "floor_scale": 16},
    "marian": _DECODER_ONLY | {"decoder_vocab_size": None},
    "mbart": _DECODER_ONLY,
    "nemotron_h": {"layers_block_type": ["mamba", "attention", "moe"]},
    "pegasus": _DECODER_ONLY,
    "qwen3_5_moe_text": _GATED_DELTA,
    "qwen3_5_text": _GATED_DELTA,
    # The config class lacks this field, which every checkpoint has and the exporter reads.
    "qwen3_moe": {"head_dim": 16},
    "qwen3_next": _GATED_DELTA,
    "smollm3": {"no_rope_layer_interval": LAYERS},
    "zamba2": {"num_key_value_heads": 4},
}
"""Fields of config.json by type. They go over those of the catalogue."""

_MISTYPED = Limit("transformers!=5.4.0", "its config class takes a flag for an integer there")
_OVERRUN = replace(SAMPLE_FITS_THE_WINDOW, when=("transformers>=4.48",))
LIMITS = {
    **dict.fromkeys(["mbart", "olmo", "olmo2", "phimoe"], (_MISTYPED,)),
    **dict.fromkeys(["gemma2", "llama4_text"], (_OVERRUN,)),
    "cohere2": (_MISTYPED, _OVERRUN),
    "mamba": (Limit("transformers>=4.45", "earlier releases take no attention mask for it"),),
    "nemotron_h": (Limit("torch>=2.10", "optimum-intel refuses the export with an older torch"),),
}
"""Where a type cannot run, though both libraries say that they have it."""

REASONS = {"llama4": "it is a vision model, whose language part is llama4_text"}
"""Why a type has no recipe, though the catalogue has a config for it."""

_ORIGINAL = {"original_max_position_embeddings": THRESHOLD}
_ONE_WINDOWED_LAYER = {"max_window_layers": 1}
TRAIT_OVERRIDES: dict[tuple[str, str], dict[str, Any]] = {
    # As in Falcon-RW, the model that has ALiBi.
    ("falcon", "alibi"): {"multi_query": False, "parallel_attn": False},
    ("granitemoehybrid", "rope"): {"position_embedding_type": "rope"},
    ("llama", "longrope"): {"rope_scaling": LONGROPE | _ORIGINAL | {"factor": 16.0}},
    ("phimoe", "longrope"): {
        "rope_scaling": LONGROPE | _ORIGINAL | {"short_mscale": 1.1, "long_mscale": 1.3}
    },
    ("qwen2", "window"): _ONE_WINDOWED_LAYER,
    ("qwen3", "window"): _ONE_WINDOWED_LAYER,
    ("zamba2", "rope"): {"use_mem_rope": True},
}
"""Further fields that a trait needs, by type and trait."""

WITHOUT_VARIANT = [name for name, config in OVERRIDES.items() if "is_decoder" in config]
"""No checkpoint of these translation models is released as a decoder by itself."""

LEFT_OUT_TRAITS: dict[tuple[str, str], str] = {
    ("dbrx", "tying"): "transformers refuses it",
    ("gemma4_text", "rope"): "it has a kind of its own by default",
    ("gemma4_unified_text", "rope"): "it has a kind of its own by default",
    ("phi3", "rope"): "it takes only LongRoPE, which is a variant by itself",
    ("phimoe", "rope"): "it takes only LongRoPE, which is a variant by itself",
}
"""Why the variant of a type lacks a trait that its config class has a field for."""
