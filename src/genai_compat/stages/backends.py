"""The ways in which GenAI can run one export."""

from dataclasses import dataclass, field
from typing import Any

F32 = {
    "INFERENCE_PRECISION_HINT": "f32",
    "KV_CACHE_PRECISION": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
}


@dataclass(frozen=True)
class Backend:
    name: str
    properties: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """Generation options that this backend needs in each request."""
    precision: dict[str, Any] = field(default_factory=F32.copy)
    pipeline: str | None = None
    """The kind of pipeline, where it is not the model's usual one."""
    device: str | None = None

    def __str__(self) -> str:
        return self.name


DEFAULT = Backend("default")
DEFAULT_PRECISION = Backend("default-precision", precision={})
STATEFUL = Backend("stateful", {"ATTENTION_BACKEND": "SDPA"})
PAGED = Backend("paged", {"ATTENTION_BACKEND": "PA"})
ATTENTION_BACKENDS = (STATEFUL, PAGED)

_SCHEDULER = {"num_kv_blocks": 64, "enable_prefix_caching": False}
# So few tokens a step that a prompt is split, and shares its steps with other requests.
_CROWDED = _SCHEDULER | {"max_num_batched_tokens": 16, "dynamic_split_fuse": True}
CONTINUOUS_BATCHING = Backend("batching", {"scheduler_config": _CROWDED}, pipeline="batcher")
PREFIX_CACHING = Backend(
    "prefix-caching", {"scheduler_config": _SCHEDULER | {"enable_prefix_caching": True}}
)
PROMPT_LOOKUP = Backend(
    "prompt-lookup",
    {"prompt_lookup": True, "scheduler_config": _SCHEDULER},
    {"num_assistant_tokens": 4, "max_ngram_size": 3},
)


def speculative(draft_folder: str) -> Backend:
    properties = {"draft_model": draft_folder, "scheduler_config": _SCHEDULER}
    return Backend("speculative", properties, {"num_assistant_tokens": 4})


def with_adapter(backend: Backend, adapter_file: str) -> Backend:
    return Backend(f"{backend}-lora", backend.properties | {"adapter": adapter_file})


_ON_THE_CPU = {
    "NPU_USE_NPUW": "YES",
    "NPUW_DEVICES": "CPU",
    "NPUW_ONLINE_PIPELINE": "NONE",
    "INFERENCE_PRECISION_HINT": "f32",
}
NPU_STATEFUL = Backend("npu-stateful", _ON_THE_CPU, device="NPU")
NPU_STATIC = Backend("npu-static", _ON_THE_CPU | {"STATIC_PIPELINE": "YES"}, device="NPU")
