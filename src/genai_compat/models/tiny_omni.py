"""A tiny Qwen3-Omni, which sees, hears, writes and speaks."""

from dataclasses import replace

from genai_compat.models.recipe import Limit, Recipe, since
from genai_compat.models.reweighting import reweighted
from genai_compat.models.tiny_llms import END, GROUPED, PAD, START
from genai_compat.models.tiny_recent_vlms import EXPERTS, INTERLEAVED_ROPE, qwen_processor
from genai_compat.models.tiny_vlms import (
    QWEN_MARKS,
    QWEN_TEMPLATE,
    QWEN_TOWER,
    exported_from,
    language_config,
    nested_vlm,
    qwen_tower,
)
from genai_compat.models.vocabulary import Vocabulary

_MEDIA = QWEN_MARKS | {
    "audio_start_token_id": "<|audio_start|>",
    "audio_end_token_id": "<|audio_end|>",
    "audio_token_id": "<|audio_pad|>",
}
# The talker finds the turns by these, so each role is one token.
_STRUCTURE = {
    **{f"{role}_token_id": role for role in ("system", "user", "assistant")},
    **{f"tts_{mark}_token_id": f"<tts_{mark}>" for mark in ("bos", "eos", "pad")},
}
_VOCABULARY = Vocabulary(PAD, START, END, *_MEDIA.values(), *_STRUCTURE.values())
_MEDIA_IDS = {name: _VOCABULARY.ids[token] for name, token in _MEDIA.items()}
_DECODER = GROUPED | EXPERTS | {"head_dim": 16, "rope_parameters": INTERLEAVED_ROPE}
_CODES, _CODE_GROUPS = 64, 3
# The talker's last 1024 tokens are for control, and never spoken.
_CONTROL = ("eos_token", "nothink", "think_bos", "think_eos", "pad", "bos")
_SMALL = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 1}

_THINKER = {
    "text_config": language_config(_VOCABULARY, _DECODER),
    "vision_config": qwen_tower(
        QWEN_TOWER | {"num_position_embeddings": 64, "deepstack_visual_indexes": [0]}
    ),
    "audio_config": {
        "num_mel_bins": 128,
        "d_model": 32,
        "encoder_layers": 1,
        "encoder_attention_heads": 2,
        "encoder_ffn_dim": 48,
        "downsample_hidden_size": 4,
        "output_dim": 64,
        # As in the real model: chunks of 1 s, which attend within windows of 8 s.
        "n_window": 50,
        "n_window_infer": 800,
    },
    "position_id_per_seconds": 13,
    **_MEDIA_IDS,
}
_TALKER = {
    "text_config": _DECODER
    | _SMALL
    | {"vocab_size": _CODES + 1024, "shared_expert_intermediate_size": 32},
    "code_predictor_config": GROUPED
    | _SMALL
    | {"head_dim": 16, "vocab_size": _CODES, "num_code_groups": _CODE_GROUPS},
    "num_code_groups": _CODE_GROUPS,
    "thinker_hidden_size": 64,
    "accept_hidden_layer": 1,
    "spatial_merge_size": 2,
    "position_id_per_seconds": 13,
    "speaker_id": {"ethan": _CODES + 10, "chelsie": _CODES + 11},
    **{f"codec_{name}_id": _CODES + index for index, name in enumerate(_CONTROL)},
    **_MEDIA_IDS,
}
_VOCODER = _SMALL | {
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "codebook_size": _CODES,
    "num_quantizers": _CODE_GROUPS,
    "upsample_rates": [3, 2],
    "upsampling_ratios": [2],
    "decoder_dim": 16,
}


def _omni() -> Recipe:
    config = {
        "model_type": "qwen3_omni_moe",
        "vocab_size": len(_VOCABULARY),
        "enable_audio_output": True,
        "thinker_config": _THINKER,
        "talker_config": _TALKER,
        "code2wav_config": _VOCODER,
        "im_start_token_id": _VOCABULARY.ids[START],
        "im_end_token_id": _VOCABULARY.ids[END],
        **{name: _VOCABULARY.ids[token] for name, token in _STRUCTURE.items()},
    }
    marks = {
        **{f"{kind}_token": f"<|{kind}_pad|>" for kind in ("image", "video", "audio")},
        **{f"{kind}_bos_token": f"<|{kind}_start|>" for kind in ("vision", "audio")},
        **{f"{kind}_eos_token": f"<|{kind}_end|>" for kind in ("vision", "audio")},
    }
    tokenizer = {**marks, "extra_special_tokens": marks, "chat_template": QWEN_TEMPLATE}
    hearing = {"feature_extractor_type": "WhisperFeatureExtractor", "feature_size": 128}
    processor = qwen_processor("Qwen3OmniMoeProcessor", "Qwen2VLVideoProcessor")
    processor["feature_extractor"] = hearing
    is_read = Limit("transformers!=5.0.*,!=5.4.*", "these releases fail on the model's config")
    limits = exported_from("5.0"), is_read, since("2026.3", "openvino-genai")
    recipe = nested_vlm(_VOCABULARY, config, tokenizer, processor, limits)
    # The vocoder clips its output at 1, and a clipped wave would hide errors.
    return reweighted(replace(recipe, pipeline="omni"), {r"code2wav\.decoder\.0\.": (0.02, 0)})


QWEN3_OMNI = _omni()
