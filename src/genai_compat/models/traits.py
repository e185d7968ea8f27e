"""Traits: what a model or a backend has, by which a known issue can choose its tests."""

from collections.abc import Iterator, Mapping
from typing import Any

BACKEND_TRAITS = frozenset(
    {
        "stateful",
        "paged",
        "batching",
        "prefix-caching",
        "prompt-lookup",
        "speculative",
        "lora",
        "npu",
    }
)
_ROPE_KINDS = ("linear", "dynamic", "yarn", "longrope", "llama3", "mrope")
MODEL_TRAITS = frozenset(
    {"sliding-window", "experts", "alibi", "gguf", *(f"rope-{kind}" for kind in _ROPE_KINDS)}
)
TRAITS = BACKEND_TRAITS | MODEL_TRAITS
TYPE_PREFIX = "model:"

# transformers gives these a window, or experts, where config.json says nothing.
_WINDOWED = ("mistral", "gemma2", "gemma3_text", "gemma3n_text", "cohere2", "gpt_oss")
_WITH_EXPERTS = ("dbrx", "mixtral", "gpt_oss", "moe")
_WITH_ALIBI = ("bloom", "mpt")
# These ignore `sliding_window` unless `use_sliding_window` is set.
_WINDOW_IS_OPTIONAL = ("qwen2", "qwen3")
_DEFAULT_WINDOW = 4096
_EXPERT_COUNTS = ("num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts")
# Phi-3's first configurations call LongRoPE "su".
_ROPE_ALIASES = {"su": "longrope"}


def model_traits(config: Mapping[str, Any]) -> frozenset[str]:
    """From the content of config.json, such as {"model:mistral", "sliding-window"}."""
    text = text_config(config)
    traits = {f"rope-{kind}" for kind, _ in ropes(text)} & MODEL_TRAITS
    if sliding_window(config):
        traits.add("sliding-window")
    if _has_experts(text):
        traits.add("experts")
    if "gguf_settings" in config:
        traits.add("gguf")
    if text.get("alibi") or text.get("model_type") in _WITH_ALIBI:
        traits.add("alibi")
    if config.get("model_type"):
        traits.add(type_trait(str(config["model_type"])))
    return frozenset(traits)


def type_trait(model_type: str) -> str:
    return TYPE_PREFIX + model_type.lower().replace("-", "_")


def text_config(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """The language model's settings, which a vision-language model may nest."""
    nested = config.get("text_config") or config.get("llm_config")
    return {**config, **nested} if isinstance(nested, Mapping) else config


def sliding_window(config: Mapping[str, Any]) -> int | None:
    """The window in tokens, if some layer uses one."""
    text = text_config(config)
    model_type, layers = str(text.get("model_type")), text.get("layer_types")
    window = text.get("sliding_window", _DEFAULT_WINDOW if model_type in _WINDOWED else None)
    is_used = text.get("use_sliding_window", not model_type.startswith(_WINDOW_IS_OPTIONAL))
    if isinstance(layers, list):
        is_used = "sliding_attention" in layers
    return window if is_used and isinstance(window, int) and window > 0 else None


def _has_experts(text: Mapping[str, Any]) -> bool:
    counts = [text[name] for name in _EXPERT_COUNTS if isinstance(text.get(name), int)]
    return max(counts) > 1 if counts else str(text.get("model_type")).endswith(_WITH_EXPERTS)


def ropes(text: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The kind and the parameters of each rotary embedding."""
    # transformers 5 renamed the table, and may give each kind of layer its own.
    table = text.get("rope_parameters") or text.get("rope_scaling")
    for rope in (table, *table.values()) if isinstance(table, Mapping) else ():
        if isinstance(rope, Mapping):
            kind = str(rope.get("rope_type") or rope.get("type"))
            yield "mrope" if "mrope_section" in rope else _ROPE_ALIASES.get(kind, kind), rope
