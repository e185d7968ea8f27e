"""Tiny vision-language models that only the latest releases of transformers can export."""

from typing import Any

from genai_compat.models.recipe import Recipe, capped, since
from genai_compat.models.reweighting import reweighted
from genai_compat.models.tiny_llms import END, GROUPED, PAD, START
from genai_compat.models.tiny_vlms import (
    NORMALISATION,
    QWEN_MARKS,
    QWEN_PIXELS,
    QWEN_TEMPLATE,
    QWEN_TOWER,
    TOWER,
    chat_template,
    exported_from,
    language_config,
    nested_vlm,
    qwen_tower,
)
from genai_compat.models.vocabulary import Vocabulary

EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
# The sections sum to half of the 16 values that are rotated.
INTERLEAVED_ROPE = {
    "rope_type": "default",
    "rope_theta": 10000.0,
    "mrope_section": [4, 2, 2],
    "mrope_interleaved": True,
}


def qwen_processor(processor: str, video_processor: str) -> dict[str, Any]:
    pixels = NORMALISATION | QWEN_PIXELS
    frames = {"video_processor_type": video_processor, "do_sample_frames": False}
    return {
        "processor_class": processor,
        "image_processor": pixels | {"image_processor_type": "Qwen2VLImageProcessor"},
        "video_processor": pixels | frames,
    }


def _qwen3_5(model_type: str, text: dict[str, Any]) -> Recipe:
    vocabulary = Vocabulary(PAD, START, END, *QWEN_MARKS.values())
    hybrid = {
        "layer_types": ["linear_attention", "full_attention"],
        "head_dim": 32,
        "rope_parameters": INTERLEAVED_ROPE | {"partial_rotary_factor": 0.5},
        "linear_key_head_dim": 16,
        "linear_value_head_dim": 16,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
    }
    config = {
        "model_type": model_type,
        "text_config": language_config(vocabulary, GROUPED | hybrid | text),
        "vision_config": qwen_tower(QWEN_TOWER | {"num_position_embeddings": 64}),
        **{name: vocabulary.ids[token] for name, token in QWEN_MARKS.items()},
    }
    processor = qwen_processor("Qwen3VLProcessor", "Qwen3VLVideoProcessor")
    limits = exported_from("5.15"), since("2026.2", "openvino-genai")
    recipe = nested_vlm(vocabulary, config, {"chat_template": QWEN_TEMPLATE}, processor, limits)
    # These norms add one to their weight. A slow decay lets the state remember the picture.
    return reweighted(recipe, {r"^(?!.*(visual|linear_attn)).*norm": (1, -1), "A_log": (1, -4)})


def _muse_glimmer() -> Recipe:
    marks = "image", "patch", "image_start", "image_end"
    marks_of_video = "video", "vid_start", "vid_end", "vid_frame_separator"
    vocabulary = Vocabulary(PAD, START, END, *(f"<|{mark}|>" for mark in marks + marks_of_video))
    text = {"head_dim": 16, "sliding_window": 32, "output_multiplier": 1.0, "qk_scale_factor": 2.0}
    config = {
        "model_type": "muse_glimmer",
        "text_config": language_config(vocabulary, GROUPED | text),
        "vision_config": TOWER | {"pos_emb_height": 4, "pos_emb_width": 4},
        "image_token_id": vocabulary.ids["<|patch|>"],
        "video_token_id": vocabulary.ids["<|video|>"],
        "out_hidden_size": 4 * 32,
        "projector_hidden_size": 48,
    }
    pixels = NORMALISATION | {"patch_size": 16, "temporal_patch_size": 2, "merge_size": 2}
    # GenAI takes bare frames to have this rate. transformers takes them to have 24 a second.
    frames = {"fps": 24.0, "num_frames": 96, "do_sample_frames": True, "return_metadata": True}
    processor = {
        "processor_class": "MuseGlimmerProcessor",
        "image_processor": pixels
        | {"image_processor_type": "MuseGlimmerImageProcessor", "max_image_tokens": 64},
        "video_processor": pixels | frames | {"video_processor_type": "MuseGlimmerVideoProcessor"},
    }
    tokenizer = {"chat_template": chat_template("<|patch|>", "<|video|>")}
    limits = since("5.15"), capped(">=5.15,<=5.15"), since("2026.4", "openvino-genai")
    recipe = nested_vlm(vocabulary, config, tokenizer, processor, limits)
    return reweighted(recipe, {r"^(?!.*vision).*layernorm": (1, -1)})


def _deepseek_ocr2() -> Recipe:
    """The exporter and GenAI fix the size of its pictures at 1024, and of its tiles at 768."""
    vocabulary = Vocabulary(PAD, START, END, "<image>")
    narrow = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    sam = {"output_channels": 8, "global_attn_indexes": [], "downsample_channels": [8, 16]}
    experts = {
        "n_routed_experts": 4,
        "n_shared_experts": 1,
        "num_experts_per_tok": 2,
        "moe_intermediate_size": 32,
        "mlp_layer_types": ["dense", "sparse"],
        "max_position_embeddings": 2048,
    }
    config = {
        "model_type": "deepseek_ocr2",
        "text_config": language_config(vocabulary, GROUPED | experts),
        "vision_config": {
            "sam_config": narrow | sam,
            "encoder_config": narrow
            | {"num_key_value_heads": 1, "intermediate_size": 32, "vocab_size": 8},
        },
        "image_token_id": vocabulary.ids["<image>"],
    }
    processor = {
        "processor_class": "DeepseekOcr2Processor",
        "image_processor": {"image_processor_type": "DeepseekOcr2ImageProcessor"}
        | {"image_mean": [0.5] * 3, "image_std": [0.5] * 3},
    }
    tokenizer = {"chat_template": chat_template("<image>\n")}
    limits = exported_from("5.11"), since("2026.4", "openvino-genai")
    return nested_vlm(vocabulary, config, tokenizer, processor, limits)


QWEN3_5 = _qwen3_5("qwen3_5", {})
QWEN3_5_MOE = _qwen3_5("qwen3_5_moe", EXPERTS | {"shared_expert_intermediate_size": 32})
MUSE_GLIMMER = _muse_glimmer()
DEEPSEEK_OCR2 = _deepseek_ocr2()
