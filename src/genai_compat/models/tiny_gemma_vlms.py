"""Tiny vision-language models of the Gemma family, from Gemma 3n on."""

from dataclasses import replace
from typing import Any

from genai_compat.models.recipe import Limit, Recipe, since
from genai_compat.models.reweighting import reweighted
from genai_compat.models.tiny_llms import END, GEMMA_SHAPE, PAD, START
from genai_compat.models.tiny_vlms import (
    TOWER,
    chat_template,
    exported_from,
    language_config,
    nested_vlm,
)
from genai_compat.models.vocabulary import Vocabulary

# A tiny Gemma's norms are stored less one, as Gemma 3 needs. These use theirs as they are.
_PLAIN_NORMS = {r"^(?!.*vision).*norm": (1.0, 1.0), "layer_scalar": (1.0, 1.0)}
# The window is longer than a picture's 64 tokens, as in the real models, and shorter than a prompt.
_LAYERS = {
    "num_hidden_layers": 4,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "sliding_window": 80,
    "final_logit_softcapping": 30.0,
}
_FOR_PHONES = {"hidden_size_per_layer_input": 8, "num_kv_shared_layers": 2}
_FOR_SERVERS = {
    "use_bidirectional_attention": "vision",
    "attention_k_eq_v": True,
    "num_global_key_value_heads": 1,
}
_EXPERTS = {
    "enable_moe_block": True,
    "num_experts": 4,
    "top_k_experts": 2,
    "moe_intermediate_size": 32,
    "hidden_size_per_layer_input": 0,
}
_PATCHES = {"patch_size": 8, "pooling_kernel_size": 2}
# As Gemma 4's own template breaks a long message. Jinja joins the two strings.
_ADJACENT_STRINGS = '{{ "Be " \n    "brief." }}'


def _gemma4(
    model_type: str, text: dict[str, Any], tower: dict[str, Any], preamble: str, *limits: Limit
) -> Recipe:
    marks = {
        "boi_token": "<|image>",
        "eoi_token": "<image|>",
        "image_token": "<|image|>",
        "video_token": "<|video|>",
        "boa_token": "<|audio>",
        "eoa_token": "<audio|>",
        "audio_token": "<|audio|>",
    }
    vocabulary = Vocabulary(PAD, START, END, *marks.values())
    sizes = {"global_head_dim": 32, "vocab_size_per_layer_input": len(vocabulary)}
    config = {
        "model_type": model_type,
        "text_config": language_config(vocabulary, GEMMA_SHAPE | _LAYERS | sizes | text),
        "vision_config": tower | _PATCHES,
        **{f"{name}_id": vocabulary.ids[token] for name, token in marks.items()},
    }
    name = model_type.title().replace("_", "")
    pixels = _PATCHES | {"max_soft_tokens": 70, "image_mean": [0.0] * 3, "image_std": [1.0] * 3}
    processor = {
        "processor_class": f"{name}Processor",
        "image_seq_length": 70,
        "image_processor": pixels | {"image_processor_type": f"{name}ImageProcessor"},
        "video_processor": pixels
        | {"video_processor_type": f"{name}VideoProcessor", "num_frames": 4}
        | {"do_sample_frames": True},
        "feature_extractor": {"feature_extractor_type": f"{name}AudioFeatureExtractor"},
    }
    template = preamble + chat_template("<|image|>", "<|video|>")
    tokenizer = {**marks, "extra_special_tokens": marks, "chat_template": template}
    return reweighted(nested_vlm(vocabulary, config, tokenizer, processor, limits), _PLAIN_NORMS)


def _gemma3n() -> Recipe:
    # The last four are embedded by the towers, and not by the language model.
    marks = {
        "boi_token": "<start_of_image>",
        "boa_token": "<start_of_audio>",
        "eoi_token": "<end_of_image>",
        "image_token": "<image_soft_token>",
        "eoa_token": "<end_of_audio>",
        "audio_token": "<audio_soft_token>",
    }
    vocabulary = Vocabulary(PAD, START, END, *marks.values())
    first_of_towers = vocabulary.ids["<end_of_image>"]
    text = {
        "vocab_size_per_layer_input": first_of_towers,
        "laurel_rank": 8,
        "sliding_window": 24,
        "activation_sparsity_pattern": [0.95, 0.0, 0.0, 0.0],
    }
    config = {
        "model_type": "gemma3n",
        "text_config": language_config(vocabulary, GEMMA_SHAPE | _LAYERS | _FOR_PHONES | text),
        "vision_config": {
            # timm's smallest tower stands in for MobileNetV5, whose depth is fixed.
            "architecture": "test_convnext",
            "hidden_size": 64,
            "vocab_offset": first_of_towers,
            "vocab_size": 2,
        },
        "audio_config": {
            "hidden_size": 16,
            "conf_num_hidden_layers": 1,
            "sscp_conv_channel_size": [4, 4],
            "vocab_offset": first_of_towers + 2,
            "vocab_size": 2,
        },
        "vision_soft_tokens_per_image": 4,
        **{f"{name}_id": vocabulary.ids[token] for name, token in marks.items()},
    }
    processor = {
        "processor_class": "Gemma3nProcessor",
        "image_seq_length": 4,
        "image_processor": {
            "image_processor_type": "SiglipImageProcessor",
            # The exporter traces the tower at this size.
            "size": {"height": 64, "width": 64},
            "resample": 2,
            "do_normalize": False,
        },
        "feature_extractor": {"feature_extractor_type": "Gemma3nAudioFeatureExtractor"},
    }
    template = chat_template("<image_soft_token>")
    tokenizer = {**marks, "extra_special_tokens": marks, "chat_template": template}
    limits = (
        exported_from("5.0"),
        since("2026.3", "openvino-genai"),
        Limit("timm", "transformers builds Gemma 3n's vision tower with it", is_extra=True),
    )
    return reweighted(nested_vlm(vocabulary, config, tokenizer, processor, limits), _PLAIN_NORMS)


_TOWER = TOWER | {"num_key_value_heads": 2, "head_dim": 16, "position_embedding_size": 160}
_LIMITS = since("5.5"), since("2026.2", "openvino-genai")

GEMMA3N = _gemma3n()
GEMMA4 = _gemma4("gemma4", _FOR_PHONES, _TOWER, "", *_LIMITS)
GEMMA4_EXPERTS = replace(
    _gemma4("gemma4", _FOR_SERVERS | _EXPERTS, _TOWER, _ADJACENT_STRINGS, *_LIMITS),
    name="gemma4-experts",
)
GEMMA4_UNIFIED = _gemma4(
    "gemma4_unified",
    _FOR_SERVERS,
    {"mm_embed_dim": 32, "output_proj_dims": 32, "mm_posemb_size": 70},
    "",
    since("5.10"),
    since("2026.3", "openvino-genai"),
)
