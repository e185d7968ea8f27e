"""A tiny recipe for each language architecture in the catalogue."""

from dataclasses import replace
from typing import Any

from genai_compat.models.hybrid_cache import ask_for_hybrid_cache
from genai_compat.models.layers import layers_of
from genai_compat.models.overrides import LIMITS, OVERRIDES, REASONS
from genai_compat.models.recipe import Edited, Recipe, Tiny
from genai_compat.models.registry import bundled
from genai_compat.models.tiny_llms import ARCHITECTURES, tiny_llm
from genai_compat.models.weight_edits import balance

_IN_QUICK_TIER = ("granitemoehybrid",)


def config_of(recipe: Recipe) -> dict[str, Any]:
    """The config.json of a tiny recipe."""
    checkpoint = recipe.checkpoint
    if isinstance(checkpoint, Tiny):
        return dict(checkpoint.files["config.json"])
    assert isinstance(checkpoint, Edited)
    return config_of(checkpoint.base)


def balanced(name: str, config: dict[str, Any]) -> Recipe:
    """A tiny model of this type of the catalogue, in which each part has a say."""
    plain = tiny_llm(name, config, *bundled().limits(name), *LIMITS.get(name, ()))
    if name == "gemma2":
        plain = replace(plain, checkpoint=Edited(plain, ask_for_hybrid_cache))
    return replace(plain, checkpoint=Edited(plain, balance), is_quick=False)


def _recipes() -> dict[str, Recipe]:
    written = {config_of(recipe)["model_type"]: recipe for recipe in ARCHITECTURES}
    return {
        name: written.get(name)
        or replace(
            balanced(name, entry.config | OVERRIDES.get(name, {})), is_quick=name in _IN_QUICK_TIER
        )
        for name, entry in bundled().types.items()
        if entry.config and name not in REASONS
    }


BY_TYPE = _recipes()
EVERY_ARCHITECTURE = tuple(BY_TYPE.values())
FURTHER_ARCHITECTURES = tuple(each for each in EVERY_ARCHITECTURE if each not in ARCHITECTURES)
"""Those that get a few short tests, and not all the core checks."""
HYBRIDS = tuple(each for each in EVERY_ARCHITECTURE if layers_of(config_of(each)).states)
"""Those with a recurrent or a convolutional state, beside attention or in place of it."""
_REAL_HEADS = {"linear_key_head_dim": 128, "linear_value_head_dim": 128}
LARGE_STATES = tuple(
    balanced(name, config_of(BY_TYPE[name]) | _REAL_HEADS).variant("large-state")
    for name in ("qwen3_next", "qwen3_5_text")
)
"""As in the real models, one recurrent state outweighs many blocks of keys and values."""
