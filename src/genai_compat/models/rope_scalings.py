"""Each kind of RoPE scaling, as config.json says it for a tiny model with heads of 16."""

from typing import Any

THRESHOLD = 64
"""The length that the model was first trained for."""

_ORIGINAL = {"original_max_position_embeddings": THRESHOLD}
_YARN = {"type": "yarn", "factor": 16.0, **_ORIGINAL}
LONGROPE = {
    "type": "longrope",
    "short_factor": [1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7],
    "long_factor": [1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0],
}
_LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
# For the types that refuse or ignore the older key, "type", in some releases.
_NEWER_LINEAR = {"rope_scaling": {"rope_type": "linear", "factor": 4.0}}
_NEWER_YARN = {"rope_scaling": _YARN | {"rope_type": "yarn"}}

KINDS: dict[str, dict[str, Any]] = {
    "linear": {"rope_scaling": {"type": "linear", "factor": 4.0}},
    "dynamic": {
        "rope_scaling": {"type": "dynamic", "factor": 4.0},
        "max_position_embeddings": THRESHOLD,
    },
    "yarn": {"rope_scaling": _YARN},
    "llama3": {"rope_scaling": _LLAMA3 | _ORIGINAL},
    "longrope": {"rope_scaling": LONGROPE, **_ORIGINAL},
}

OWN_SCALINGS: dict[str, dict[str, Any]] = {
    "cohere": _NEWER_LINEAR,
    "cohere2": _NEWER_YARN,
    "gemma3_text": _NEWER_LINEAR,
    "gemma3n_text": _NEWER_LINEAR,
    "gpt_oss": {"rope_scaling": _YARN | {"truncate": False}},
    "granite": _NEWER_YARN,
    "hunyuan_v1_dense": {"rope_scaling": {"type": "dynamic", "alpha": 1000.0, "factor": 1.0}},
    "ministral3": {"rope_parameters": _YARN | {"rope_theta": 1e4, "llama_4_scaling_beta": 0.1}},
    "qwen2": KINDS["yarn"],
    "qwen3": KINDS["yarn"],
    "qwen3_next": _NEWER_YARN,
}
"""For the variant of a type whose checkpoints are known for one kind, or have their own."""

FURTHER_KINDS = {
    "llama": ("dynamic", "yarn", "llama3", "longrope"),
    "phi3": ("longrope",),
    "phimoe": ("longrope",),
}
"""Each of these is a variant by itself."""
LATER_KINDS = {("llama", "longrope"): "4.51"}
"""Earlier releases take one set of factors at every length, or refuse the config."""
