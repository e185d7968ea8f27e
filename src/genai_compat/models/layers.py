"""How many layers of a language model attend, keep a cache or keep another state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

LAYER_COUNTS = ("decoder_layers", "num_hidden_layers", "num_layers", "n_layer", "n_layers")
_STATE_SPACE_TYPES = ("mamba", "falcon_mamba")
_WITHOUT_ATTENTION = ("mamba", "linear_attention", "conv", "moe", "mlp")
# A recurrent layer has a short convolution before it. Zamba's "hybrid" layer attends as well.
_STATES = {"mamba": 2, "linear_attention": 2, "hybrid": 2, "conv": 1}


@dataclass(frozen=True)
class Layers:
    total: int
    attending: int
    caching: int
    """Those that keep keys and values. The others that attend read an earlier layer's."""
    states: int
    """The recurrent and convolutional states, which do not grow with the context."""


def layers_of(config: Mapping[str, Any]) -> Layers:
    """From the content of config.json."""
    kinds = config.get("layer_types") or config.get("layers_block_type")
    if not isinstance(kinds, list):
        count = next(
            (config[name] for name in LAYER_COUNTS if isinstance(config.get(name), int)), 0
        )
        kinds = ["mamba" if config.get("model_type") in _STATE_SPACE_TYPES else "attention"] * count
    attending = sum(kind not in _WITHOUT_ATTENTION for kind in kinds)
    return Layers(
        total=len(kinds),
        attending=attending,
        caching=attending - (config.get("num_kv_shared_layers") or 0),
        states=sum(_STATES.get(kind, 0) for kind in kinds),
    )
