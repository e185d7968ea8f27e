"""Tiny diffusion models. They paint coloured noise, which changes with each of their inputs."""

from dataclasses import dataclass
from typing import Any

from genai_compat.models import schedulers
from genai_compat.models.recipe import Limit, Recipe, Tiny, since

SIDE = 32
"""The height and the width of their pictures."""

_WIDTH = 16
_LETTERS = [*map(chr, range(33, 65)), *map(chr, range(91, 127))]
_START, _END = "<|startoftext|>", "<|endoftext|>"
_CLIP_TOKENS = [*_LETTERS, *(f"{each}</w>" for each in _LETTERS), "re", _START, _END]
_T5_SPECIAL = ["<pad>", "</s>", "<unk>"]
_T5_TOKENS = [*_T5_SPECIAL, "▁", *_LETTERS, "▁a", "re"]


@dataclass(frozen=True)
class _Part:
    """A subfolder of a checkpoint."""

    library: str
    class_name: str
    files: dict[str, Any]


_DIFFUSERS = Limit("diffusers", "it is the reference", is_extra=True)


def _clip_tokenizer(pad: str = _END) -> _Part:
    special = {"bos_token": _START, "eos_token": _END, "unk_token": _END, "pad_token": pad}
    config = {"tokenizer_class": "CLIPTokenizer", "model_max_length": 77, **special}
    files = {
        "vocab.json": {token: index for index, token in enumerate(_CLIP_TOKENS)},
        "merges.txt": "#version: 0.2\nr e\n",
        "tokenizer_config.json": config,
    }
    return _Part("transformers", "CLIPTokenizer", files)


def _t5_tokenizer() -> _Part:
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    end = {"SpecialToken": {"id": "</s>", "type_id": 0}}
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    tokenizer = {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": token, "special": True, **flags}
            for index, token in enumerate(_T5_SPECIAL)
        ],
        "normalizer": None,
        "pre_tokenizer": spaces,
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [first, end],
            "pair": [first, end, second, end],
            "special_tokens": {"</s>": {"id": "</s>", "ids": [1], "tokens": ["</s>"]}},
        },
        "decoder": spaces,
        "model": {"type": "Unigram", "unk_id": 2, "vocab": [[each, -1.0] for each in _T5_TOKENS]},
    }
    config = {"tokenizer_class": "T5Tokenizer", "model_max_length": 512, "extra_ids": 0}
    files = {"tokenizer.json": tokenizer, "tokenizer_config.json": config}
    return _Part("transformers", "T5TokenizerFast", files)


def _clip(class_name: str = "CLIPTextModel") -> _Part:
    config = {
        "model_type": "clip_text_model",
        "vocab_size": len(_CLIP_TOKENS),
        "hidden_size": _WIDTH,
        "projection_dim": _WIDTH,
        "intermediate_size": 24,
        "num_attention_heads": 2,
        "num_hidden_layers": 2,
        "max_position_embeddings": 77,
        # As in real checkpoints. With this value, the text is pooled at its highest token id.
        "eos_token_id": 2,
        "bos_token_id": 0,
    }
    return _Part("transformers", class_name, {"config.json": config})


def _t5() -> _Part:
    config = {
        "model_type": "t5",
        "vocab_size": len(_T5_TOKENS),
        "d_model": 2 * _WIDTH,
        "d_kv": 4,
        "d_ff": 24,
        "num_heads": 2,
        "num_layers": 1,
        "feed_forward_proj": "gated-gelu",
    }
    return _Part("transformers", "T5EncoderModel", {"config.json": config})


def _network(class_name: str, **config: object) -> _Part:
    return _Part("diffusers", class_name, {"config.json": config})


def _vae(latent_channels: int, **scaling: object) -> _Part:
    """It halves each side."""
    return _network(
        "AutoencoderKL",
        block_out_channels=[8, 8],
        down_block_types=["DownEncoderBlock2D"] * 2,
        up_block_types=["UpDecoderBlock2D"] * 2,
        norm_num_groups=2,
        mid_block_add_attention=False,
        latent_channels=latent_channels,
        sample_size=SIDE,
        **scaling,
    )


def _unet(**changes: object) -> _Part:
    config = {
        "sample_size": SIDE // 2,
        "block_out_channels": [8, _WIDTH],
        "layers_per_block": 1,
        "down_block_types": ["DownBlock2D", "DownBlock2D"],
        "up_block_types": ["UpBlock2D", "UpBlock2D"],
        "norm_num_groups": 2,
        "attention_head_dim": 2,
        "cross_attention_dim": _WIDTH,
    }
    return _network("UNet2DConditionModel", **config | changes)


def _recipe(
    name: str,
    class_name: str,
    scheduler: schedulers.Scheduler,
    parts: dict[str, _Part],
    *limits: Limit,
    **index: object,
) -> Recipe:
    stored = {"scheduler_config.json": scheduler}
    parts = parts | {"scheduler": _Part("diffusers", scheduler["_class_name"], stored)}
    index["_diffusers_version"] = "0.31.0"
    index |= {folder: [part.library, part.class_name] for folder, part in parts.items()}
    files = {"model_index.json": {"_class_name": class_name, **index}} | {
        f"{folder}/{file}": content
        for folder, part in parts.items()
        for file, content in part.files.items()
    }
    pipeline = "video" if class_name == "LTXPipeline" else "image"
    return Recipe(name, pipeline, Tiny(files, ()), (_DIFFUSERS, *limits), is_quick=False)


def scheduler_of(recipe: Recipe) -> schedulers.Scheduler:
    assert isinstance(recipe.checkpoint, Tiny)
    return dict(recipe.checkpoint.files["scheduler/scheduler_config.json"])


_PROJECTED = _clip("CLIPTextModelWithProjection")
_ABSENT = [None, None]
_UNCHECKED: dict[str, Any] = {
    "requires_safety_checker": False,
    "safety_checker": _ABSENT,
    "feature_extractor": _ABSENT,
}
_SD = {"tokenizer": _clip_tokenizer(), "text_encoder": _clip(), "vae": _vae(4)}
_FLOW_VAE = {"use_quant_conv": False, "use_post_quant_conv": False, "shift_factor": 0.3}
_ATTENTION = {"num_layers": 1, "num_attention_heads": 2, "attention_head_dim": 8}

SD = _recipe(
    "sd", "StableDiffusionPipeline", schedulers.PNDM, _SD | {"unet": _unet()}, **_UNCHECKED
)
SD_INPAINTING = _recipe(
    "inpainter",
    "StableDiffusionInpaintPipeline",
    schedulers.EULER,
    _SD | {"unet": _unet(in_channels=9)},
    **_UNCHECKED,
)
"""Made for inpainting: its UNet is also given the mask and the masked picture."""
LCM = _recipe(
    "lcm",
    "LatentConsistencyModelPipeline",
    schedulers.LCM,
    _SD | {"unet": _unet(time_cond_proj_dim=8)},
    **_UNCHECKED,
)
"""Its UNet is given the guidance scale, in place of a second pass with the negative prompt."""
SDXL = _recipe(
    "sdxl",
    "StableDiffusionXLPipeline",
    schedulers.DDIM,
    _SD
    | {
        "tokenizer_2": _clip_tokenizer(pad="!"),
        "text_encoder_2": _PROJECTED,
        "unet": _unet(
            cross_attention_dim=2 * _WIDTH,
            use_linear_projection=True,
            addition_embed_type="text_time",
            addition_time_embed_dim=4,
            projection_class_embeddings_input_dim=6 * 4 + _WIDTH,
        ),
    },
    force_zeros_for_empty_prompt=True,
)
SD3 = _recipe(
    "sd3",
    "StableDiffusion3Pipeline",
    schedulers.FLOW_MATCH,
    {
        "tokenizer": _clip_tokenizer(),
        "tokenizer_2": _clip_tokenizer(pad="!"),
        "tokenizer_3": _t5_tokenizer(),
        "text_encoder": _PROJECTED,
        "text_encoder_2": _PROJECTED,
        "text_encoder_3": _t5(),
        # diffusers inpaints only with 16 channels.
        "vae": _vae(16, scaling_factor=1.5, **_FLOW_VAE),
        "transformer": _network(
            "SD3Transformer2DModel",
            sample_size=SIDE // 2,
            pos_embed_max_size=SIDE,
            joint_attention_dim=2 * _WIDTH,
            caption_projection_dim=_WIDTH,
            pooled_projection_dim=2 * _WIDTH,
            **_ATTENTION,
        ),
    },
)
FLUX = _recipe(
    "flux",
    "FluxPipeline",
    schedulers.FLOW_MATCH,
    {
        "tokenizer": _clip_tokenizer(),
        "tokenizer_2": _t5_tokenizer(),
        "text_encoder": _clip(),
        "text_encoder_2": _t5(),
        "vae": _vae(4, scaling_factor=0.6, **_FLOW_VAE),
        "transformer": _network(
            "FluxTransformer2DModel",
            in_channels=16,
            num_single_layers=1,
            joint_attention_dim=2 * _WIDTH,
            pooled_projection_dim=_WIDTH,
            guidance_embeds=True,
            # With heads of 8, the CPU plugin of OpenVINO 2026.0 and 2026.1 crashes.
            axes_dims_rope=[8, 12, 12],
            **_ATTENTION | {"attention_head_dim": 32},
        ),
    },
)
LTX = _recipe(
    "ltx",
    "LTXPipeline",
    schedulers.VIDEO_FLOW_MATCH,
    {
        "tokenizer": _t5_tokenizer(),
        "text_encoder": _t5(),
        # It divides each side by 8, and the frames by 4.
        "vae": _network(
            "AutoencoderKLLTXVideo",
            latent_channels=8,
            block_out_channels=[8] * 4,
            decoder_block_out_channels=[8] * 4,
            layers_per_block=[1] * 5,
            decoder_layers_per_block=[1] * 5,
            spatio_temporal_scaling=[True, True, False, False],
            decoder_spatio_temporal_scaling=[True, True, False, False],
            patch_size=2,
        ),
        "transformer": _network(
            "LTXVideoTransformer3DModel",
            in_channels=8,
            out_channels=8,
            cross_attention_dim=_WIDTH,
            caption_channels=2 * _WIDTH,
            **_ATTENTION,
        ),
    },
    since("0.32", "diffusers"),
    Limit("openvino-genai>=2026.0", "Text2VideoPipeline came with GenAI 2026.0"),
)

IMAGE_MODELS = (SD, SDXL, SD3, FLUX)
"""One export of each serves text to image, image to image and inpainting."""
