"""Models as people name them: a recipe, a model type, a folder or a Hub id."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from genai_compat.errors import BadInput, suggestion
from genai_compat.models import (
    architectures,
    real,
    tiny_encoders,
    tiny_llms,
    tiny_vlms,
    vision_types,
)
from genai_compat.models.described import read_config
from genai_compat.models.recipe import Adapted, Edited, Hub, Recipe, Tiny
from genai_compat.models.traits import model_traits

Config = Mapping[str, Any]

# Common values of `model_type`. They tell a misspelt type from one that has no recipe.
_TEXT_TYPES = """
    arcee baichuan bloom chatglm codegen cohere cohere2 dbrx deepseek_v2 deepseek_v3 exaone exaone4
    falcon gemma gemma2 gemma3_text gemma3n_text gemma4_text glm glm4 gpt2 gpt_bigcode gpt_neo
    gpt_neox gpt_oss gptj granite granitemoe internlm internlm2 lfm2 llama mamba minicpm minicpm3
    ministral mistral mixtral mpt olmo olmo2 olmoe opt phi phi3 phimoe qwen qwen2 qwen2_moe qwen3
    qwen3_moe qwen3_next smollm3 stablelm starcoder2 xglm
"""
_VISION_TYPES = """
    gemma3 gemma3n gemma4 idefics3 internvl_chat llama4 llava llava_next llava_next_video minicpmo
    minicpmv mllama phi3_v phi4mm qwen2_5_vl qwen2_vl qwen3_5 qwen3_vl smolvlm
"""
_OTHER_TYPES = "albert bart bert distilbert mbart mpnet mt5 roberta speecht5 t5 whisper xlm_roberta"
VISION_TYPES = frozenset(_VISION_TYPES.split())
TEXT_TYPES = frozenset(_TEXT_TYPES.split())
MODEL_TYPES = VISION_TYPES | TEXT_TYPES | frozenset(_OTHER_TYPES.split())

# What the config.json of a recipe's Hub model says, so that asking needs no download.
_HUB_TYPES = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "llama",
    "openai/whisper-tiny": "whisper",
    "sentence-transformers/all-MiniLM-L6-v2": "bert",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "bert",
    "google-t5/t5-small": "t5",
    "google-bert/bert-base-uncased": "bert",
    "google-bert/bert-base-multilingual-cased": "bert",
    "FacebookAI/roberta-base": "roberta",
    "FacebookAI/xlm-roberta-base": "xlm-roberta",
}
_GGUF: Config = {"gguf_settings": {}}


def is_small(recipe: Recipe) -> bool:
    """False for a user's trained model, which may be of any size."""
    is_ours = isinstance(recipe.checkpoint, Hub) and recipe.checkpoint.repository in _HUB_TYPES
    return recipe.is_tiny or is_ours or recipe.pipeline == "tokenizer"


def recipe_config(recipe: Recipe) -> Config:
    """As much of the model's config.json as is known with no download. It may be nothing."""
    checkpoint = recipe.checkpoint
    if isinstance(checkpoint, Adapted | Edited):
        return recipe_config(checkpoint.base)
    if recipe.gguf:
        return _GGUF
    if isinstance(checkpoint, Tiny):
        return dict(checkpoint.files.get("config.json", {}))
    if isinstance(checkpoint, Hub) and checkpoint.repository in _HUB_TYPES:
        return {"model_type": _HUB_TYPES[checkpoint.repository]}
    return {}


def recipe_traits(recipe: Recipe | None) -> frozenset[str]:
    """They hold even for a test that stops before its model runs."""
    return model_traits(recipe_config(recipe)) if recipe else frozenset()


def configs_named(typed: str) -> list[Config]:
    """The models that the name can mean. "Gemma 3" is both gemma3 and gemma3_text."""
    if typed.lower().endswith("gguf") and not Path(typed).expanduser().is_dir():
        return [_GGUF]
    if "/" in typed or (Path(typed).expanduser() / "config.json").is_file():
        return [read_config(typed)]
    named: dict[str, Config] = {name: {"model_type": name} for name in MODEL_TYPES}
    named |= {recipe.name: config for recipe in _recipes() if (config := recipe_config(recipe))}
    by_letters = {_letters(name): config for name, config in named.items()}
    meant = [_letters(typed), _letters(typed) + "text"]
    if found := [by_letters[name] for name in meant if name in by_letters]:
        return found
    raise BadInput(
        f"--model: {typed!r} is no recipe, model type, folder with a config.json or Hub id such as "
        f"openai/whisper-tiny.{suggestion(typed, named)}"
    )


def misspelt_type(model_type: str) -> str | None:
    """The common type that was probably meant. A new version or variant of one is no mistake."""
    if model_type in MODEL_TYPES or model_type in architectures.BY_TYPE:
        return None
    for near in get_close_matches(model_type, MODEL_TYPES, cutoff=0.8):
        same_version = re.findall(r"\d", near) == re.findall(r"\d", model_type)
        if same_version and len(model_type) <= len(near) + 1 and not model_type.startswith(near):
            return near
    return None


def _recipes() -> Iterator[Recipe]:
    for module in (architectures, real, tiny_encoders, tiny_llms, tiny_vlms, vision_types):
        for value in vars(module).values():
            members = value if isinstance(value, tuple) else (value,)
            yield from (member for member in members if isinstance(member, Recipe))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
