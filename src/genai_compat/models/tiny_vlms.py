"""Tiny vision-language models. Their files are laid out as on the Hub."""

from dataclasses import replace
from typing import Any

from genai_compat.models.recipe import Limit, Recipe, Tiny, capped, since
from genai_compat.models.tiny_llms import END, GEMMA_SHAPE, GROUPED, PAD, START, token_ids
from genai_compat.models.vocabulary import Vocabulary

IMAGE_SIZE = 128
"""Every model here takes a square image of this size whole, or as whole tiles."""

NORMALISATION = {"image_mean": [0.48, 0.46, 0.41], "image_std": [0.27, 0.26, 0.28]}
TOWER = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "patch_size": 16,
}


def chat_template(image: str, video: str = "") -> str:
    """Transformers passes a message as a list of parts, and GenAI as one string."""
    return (
        "{% for message in messages %}{{ '<|im_start|>' + message['role'] + '\n' }}"
        "{% if message['content'] is string %}{{ message['content'] }}"
        "{% else %}{% for part in message['content'] %}"
        "{% if part['type'] == 'image' %}{{ '" + image + "' }}"
        "{% elif part['type'] == 'video' %}{{ '" + video + "' }}"
        "{% else %}{{ part['text'] }}{% endif %}"
        "{% endfor %}{% endif %}{{ '<|im_end|>\n' }}{% endfor %}"
        "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
    )


def tiny_vlm(
    vocabulary: Vocabulary,
    config: dict[str, Any],
    tokenizer: dict[str, Any],
    preprocessor: dict[str, Any],
    limits: tuple[Limit, ...],
    processor: dict[str, Any] | None = None,
) -> Recipe:
    processor_class = {"processor_class": preprocessor["processor_class"]}
    files = {
        "config.json": config,
        "generation_config.json": token_ids(vocabulary),
        "preprocessor_config.json": NORMALISATION | preprocessor,
        **({"processor_config.json": processor | processor_class} if processor else {}),
        **vocabulary.files(pad_token=PAD, eos_token=END, **tokenizer, **processor_class),
    }
    name = config["model_type"].replace("_", "-")
    return Recipe(name, "vlm", Tiny(files, vocabulary.quiet_specials()), limits)


def nested_vlm(
    vocabulary: Vocabulary,
    config: dict[str, Any],
    tokenizer: dict[str, Any],
    processor: dict[str, Any],
    limits: tuple[Limit, ...],
) -> Recipe:
    """Laid out as transformers 5 saves it: processor_config.json holds the processor's parts."""
    files = {
        "config.json": config,
        "generation_config.json": token_ids(vocabulary),
        "processor_config.json": processor,
        **vocabulary.files(pad_token=PAD, eos_token=END, **tokenizer),
    }
    name = config["model_type"].replace("_", "-")
    return Recipe(name, "vlm", Tiny(files, vocabulary.quiet_specials()), limits, is_quick=False)


def exported_from(release: str) -> Limit:
    """For an architecture that transformers had before the exporter took it."""
    reason = f"optimum-intel refuses the export: requires `transformers>={release}`"
    return Limit(f"transformers>={release}", reason)


def language_config(vocabulary: Vocabulary, shape: dict[str, Any]) -> dict[str, Any]:
    return shape | token_ids(vocabulary) | {"vocab_size": len(vocabulary)}


def _llava(
    model_type: str, image_processor: str, processor: str, size: int, **tiling: object
) -> Recipe:
    video = ["<video>"] * model_type.endswith("video")
    vocabulary = Vocabulary(PAD, START, END, "<image>", *video)
    config = {
        "model_type": model_type,
        "text_config": language_config(vocabulary, GROUPED) | {"model_type": "llama"},
        "vision_config": TOWER | {"model_type": "clip_vision_model", "image_size": size},
        "image_token_index": vocabulary.ids["<image>"],
        "image_seq_length": (size // 16) ** 2,
        "pad_token_id": vocabulary.ids[PAD],
        "tie_word_embeddings": False,
        **({"video_token_index": vocabulary.ids["<video>"]} if video else {}),
        **tiling,
    }
    preprocessor = {
        "image_processor_type": image_processor,
        "processor_class": processor,
        "size": {"shortest_edge": size},
        "crop_size": {"height": size, "width": size},
        **tiling,
    }
    expansion = {
        "patch_size": 16,
        "vision_feature_select_strategy": "default",
        "num_additional_image_tokens": 1,
    }
    tokenizer: dict[str, Any] = {
        "chat_template": chat_template("<image>\n", "<video>\n" * len(video))
    }
    # This processor always loads Llama's tokenizer, which would add tokens of its own.
    tokenizer |= {"bos_token": START, "unk_token": PAD, "add_bos_token": False} if video else {}
    return tiny_vlm(vocabulary, config, tokenizer, preprocessor, (), expansion)


QWEN_MARKS = {
    "vision_start_token_id": "<|vision_start|>",
    "vision_end_token_id": "<|vision_end|>",
    "image_token_id": "<|image_pad|>",
    "video_token_id": "<|video_pad|>",
}
QWEN_TEMPLATE = chat_template(
    *(f"<|vision_start|><|{kind}_pad|><|vision_end|>" for kind in ("image", "video"))
)
QWEN_PATCHES = {"patch_size": 16, "temporal_patch_size": 2}
_SMALLEST, _LARGEST = 32 * 32, 256 * 256
QWEN_PIXELS = {
    "min_pixels": _SMALLEST,
    "max_pixels": _LARGEST,
    "size": {"shortest_edge": _SMALLEST, "longest_edge": _LARGEST},
    "merge_size": 2,
    **QWEN_PATCHES,
}


def qwen_tower(sizes: dict[str, Any]) -> dict[str, Any]:
    return {"depth": 2, "num_heads": 2, "spatial_merge_size": 2, **QWEN_PATCHES, **sizes}


def _qwen(model_type: str, processor: str, tower: dict[str, Any], *limits: Limit) -> Recipe:
    vocabulary = Vocabulary(PAD, START, END, *QWEN_MARKS.values())
    # The sections sum to half the head size.
    rope = {"rope_type": "default", "type": "default", "mrope_section": [4, 2, 2]}
    text = language_config(vocabulary, GROUPED) | {"rope_scaling": rope}
    if model_type == "qwen3_vl":
        interleaved = {"head_dim": 16, "rope_scaling": rope | {"mrope_interleaved": True}}
        text = {"text_config": text | interleaved, "tie_word_embeddings": False}
    config = {
        "model_type": model_type,
        "vision_config": qwen_tower(tower),
        **{name: vocabulary.ids[token] for name, token in QWEN_MARKS.items()},
        **text,
    }
    preprocessor = {
        "image_processor_type": "Qwen2VLImageProcessor",
        "processor_class": processor,
        **QWEN_PIXELS,
    }
    tokenizer = {"tokenizer_class": "Qwen2Tokenizer", "chat_template": QWEN_TEMPLATE}
    return tiny_vlm(vocabulary, config, tokenizer, preprocessor, limits)


def _gemma3() -> Recipe:
    marks = {
        "boi_token": "<start_of_image>",
        "eoi_token": "<end_of_image>",
        "image_token": "<image_soft_token>",
    }
    vocabulary = Vocabulary(PAD, START, END, *marks.values())
    text = {"model_type": "gemma3_text", "query_pre_attn_scalar": 16, "sliding_window_pattern": 2}
    config = {
        "model_type": "gemma3",
        "text_config": language_config(vocabulary, GEMMA_SHAPE) | text,
        "vision_config": TOWER
        | {"model_type": "siglip_vision_model", "image_size": IMAGE_SIZE, "vision_use_head": False},
        "mm_tokens_per_image": 4,
        **{f"{name}_index": vocabulary.ids[token] for name, token in marks.items()},
    }
    preprocessor = {
        "image_processor_type": "Gemma3ImageProcessor",
        "processor_class": "Gemma3Processor",
        "size": {"height": IMAGE_SIZE, "width": IMAGE_SIZE},
    }
    template = chat_template("<start_of_image>")
    tokenizer = {**marks, "extra_special_tokens": marks, "chat_template": template}
    limits = (since("4.50"), since("2025.3", "openvino-genai"))
    return tiny_vlm(vocabulary, config, tokenizer, preprocessor, limits, {"image_seq_length": 4})


_TILES = {"image_grid_pinpoints": [[64, 128], [128, 64], [128, 128]]}
QWEN_TOWER = {"hidden_size": 32, "intermediate_size": 48, "out_hidden_size": 64}

LLAVA = _llava("llava", "CLIPImageProcessor", "LlavaProcessor", IMAGE_SIZE)
LLAVA_NEXT = _llava(
    "llava_next", "LlavaNextImageProcessor", "LlavaNextProcessor", IMAGE_SIZE // 2, **_TILES
)
LLAVA_NEXT_VIDEO = replace(
    _llava(
        "llava_next_video",
        "LlavaNextImageProcessor",
        "LlavaNextVideoProcessor",
        IMAGE_SIZE // 2,
        **_TILES,
    ),
    limits=(
        Limit("transformers>=4.52", "earlier processors take frames through the picture's class"),
        capped("<=4.57"),
        Limit("openvino-genai>=2026.1", "earlier releases have the faults that LLaVA-NeXT shows"),
    ),
    is_quick=False,
)
QWEN2_VL = _qwen(
    "qwen2_vl",
    "Qwen2VLProcessor",
    {"embed_dim": 32, "hidden_size": 64, "mlp_ratio": 2},
    since("4.45"),
)
QWEN2_5_VL = _qwen(
    "qwen2_5_vl",
    "Qwen2_5_VLProcessor",
    QWEN_TOWER | {"window_size": 64, "fullatt_block_indexes": [1], "tokens_per_second": 2},
    since("4.49"),
    since("2025.2", "openvino-genai"),
)
QWEN3_VL = _qwen(
    "qwen3_vl",
    "Qwen3VLProcessor",
    QWEN_TOWER | {"num_position_embeddings": 64, "deepstack_visual_indexes": [0]},
    since("4.57"),
    since("2026.1", "openvino-genai"),
)
GEMMA3 = _gemma3()

VLMS = (LLAVA, LLAVA_NEXT, QWEN2_VL, QWEN2_5_VL, QWEN3_VL, GEMMA3)
QWEN_VLMS = (QWEN2_VL, QWEN2_5_VL, QWEN3_VL)
VIDEO_VLMS = (QWEN2_VL, QWEN2_5_VL)
