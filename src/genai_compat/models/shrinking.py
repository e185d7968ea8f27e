"""From the defaults of a config class to the config.json of a tiny model."""

import re
from collections.abc import Mapping
from typing import Any

from genai_compat.models.layers import LAYER_COUNTS

LAYERS = 2
SLIDING_WINDOW = 16

# Each size, with the names that config classes give it.
_SIZES = {
    1024: "max_position_embeddings max_seq_len n_ctx n_positions original_max_position_embeddings",
    96: """decoder_ffn_dim encoder_ffn_dim ffn_dim ffn_hidden_size intermediate_size
        intermediate_size_mlp n_inner""",
    64: "d_model hidden_size n_embd word_embed_proj_dim",
    32: """global_head_dim moe_intermediate_size moe_shared_expert_intermediate_size
        shared_expert_intermediate_size shared_intermediate_size""",
    16: """chunk_size head_dim hidden_size_per_layer_input kv_lora_rank linear_key_head_dim
        linear_value_head_dim mamba_chunk_size mamba_d_head mamba_d_state mamba_head_dim q_lora_rank
        qk_nope_head_dim qk_rope_head_dim query_pre_attn_scalar ssm_state_size state_size
        v_head_dim""",
    8: """adapter_rank laurel_rank mamba_n_heads mamba_num_heads n_mamba_heads rotary_dim
        time_step_rank""",
    4: """attention_heads decoder_attention_heads encoder_attention_heads linear_num_value_heads
        n_head n_heads n_routed_experts num_attention_heads num_experts num_heads
        num_kv_heads num_local_experts""",
    2: "linear_num_key_heads num_experts_per_tok num_key_value_heads",
    1: "first_k_dense_replace max_window_layers n_group n_groups num_dense_layers topk_group",
}
_SMALL = {name: size for size, names in _SIZES.items() for name in names.split()}
_SMALL |= dict.fromkeys([*LAYER_COUNTS, "encoder_layers"], LAYERS)
_WINDOWS = ("sliding_window", "window_size", "attention_chunk_size")
_LAYER_KINDS = ("layer_types", "layers_block_type")
_SIZE_NAME = re.compile(r"size|dim|layers|heads|experts|rank|^[dn]_")
_ALWAYS_SET = ("vocab_size",)

SWITCHES = {
    "window": ("sliding_window", "use_sliding_window", "window_size", "attention_chunk_size"),
    "alibi": ("alibi",),
    "soft-cap": ("final_logit_softcapping", "clip_qkv"),
    "tying": ("tie_word_embeddings",),
    "biases": (
        *("add_bias_linear", "attention_bias", "bias", "conv_bias", "lm_head_bias"),
        *("mamba_proj_bias", "mlp_bias", "use_bias", "use_qkv_bias"),
    ),
    "rope": ("rope_theta", "rotary_emb_base", "rope_parameters"),
}
"""The fields by which a config class shows that its architecture has a trait."""


def shrunk(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Small sizes, one layer of each kind, and a small window where the default has one."""
    config: dict[str, Any] = {name: _SMALL[name] for name in defaults if name in _SMALL}
    if defaults.get("use_sliding_window", True):
        config |= {name: SLIDING_WINDOW for name in _WINDOWS if defaults.get(name)}
    for name in _LAYER_KINDS:
        if len(kinds := list(dict.fromkeys(defaults.get(name) or ()))) == LAYERS:
            config[name] = kinds
    return config


def still_large(defaults: Mapping[str, Any]) -> list[str]:
    """The fields that look like a size, and that `shrunk` does not know."""
    known = {*_SMALL, *_WINDOWS, *_ALWAYS_SET}
    return [
        name
        for name, value in defaults.items()
        if name not in known and _SIZE_NAME.search(name) and isinstance(value, int) and value > 8
    ]
