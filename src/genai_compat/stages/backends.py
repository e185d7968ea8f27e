"""The ways in which GenAI can run one export. `+` combines them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

F32 = {
    "INFERENCE_PRECISION_HINT": "f32",
    "KV_CACHE_PRECISION": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
}


def f32_on(device: str, precision: dict[str, Any] = F32) -> dict[str, Any]:
    """As much of it as the device takes. Only the CPU has a 32-bit cache; the NPU has no f32."""
    hint = "INFERENCE_PRECISION_HINT"
    if device.startswith("CPU"):
        return precision
    return {hint: precision[hint]} if hint in precision and not device.startswith("NPU") else {}


@dataclass(frozen=True)
class Backend:
    """How a pipeline is made, and what each request to it needs."""

    name: str
    properties: dict[str, Any] = field(default_factory=dict)
    """For the pipeline's constructor. `scheduler_config` is a dictionary of its fields."""
    options: dict[str, Any] = field(default_factory=dict)
    """Generation options that this backend needs in each request."""
    precision: dict[str, Any] = field(default_factory=F32.copy)
    device: str | None = None
    traits: frozenset[str] = frozenset()
    """Words by which a known issue chooses tests. "batching" also chooses the pipeline's class."""
    variables: dict[str, str] = field(default_factory=dict)
    """For the environment of the runtime's process."""

    def __str__(self) -> str:
        return self.name

    def __add__(self, other: "Backend") -> "Backend":
        """Both at once, such as `PREFIX_CACHING + CONTINUOUS_BATCHING`. The second wins a clash."""
        properties = self.properties | other.properties
        if "scheduler_config" in self.properties and "scheduler_config" in other.properties:
            first, second = (each.properties["scheduler_config"] for each in (self, other))
            properties["scheduler_config"] = first | second
        return Backend(
            f"{self}-{other}",
            properties,
            self.options | other.options,
            self.precision if other.precision == F32 else other.precision,
            other.device or self.device,
            self.traits | other.traits,
            self.variables | other.variables,
        )


def _scheduled(
    name: str, scheduler: dict[str, Any], properties: dict[str, Any], **options: int
) -> Backend:
    """A scheduler brings paged attention with it."""
    properties = properties | {"scheduler_config": {"num_kv_blocks": 64} | scheduler}
    return Backend(name, properties, options, traits=frozenset({name, "paged"}))


DEFAULT = Backend("default")
DEFAULT_PRECISION = Backend("default-precision", precision={})
STATEFUL = Backend("stateful", {"ATTENTION_BACKEND": "SDPA"}, traits=frozenset({"stateful"}))
PAGED = Backend("paged", {"ATTENTION_BACKEND": "PA"}, traits=frozenset({"paged"}))
ATTENTION_BACKENDS = (STATEFUL, PAGED)

# So few tokens a step that a prompt is split, and shares its steps with other requests.
CONTINUOUS_BATCHING = _scheduled(
    "batching", {"max_num_batched_tokens": 16, "dynamic_split_fuse": True}, {}
)
CHUNK = 32
CHUNKED = Backend(
    "chunked",
    {"scheduler_config": {"num_kv_blocks": 64, "max_num_batched_tokens": CHUNK}},
    traits=frozenset({"paged"}),
)
PREFIX_CACHING = _scheduled("prefix-caching", {"enable_prefix_caching": True}, {})
PROMPT_LOOKUP = _scheduled(
    "prompt-lookup", {}, {"prompt_lookup": True}, num_assistant_tokens=4, max_ngram_size=3
)


def speculative(draft_folder: str | Path) -> Backend:
    """Speculative decoding, with this export as the draft model."""
    return _scheduled("speculative", {}, {"draft_model": str(draft_folder)}, num_assistant_tokens=4)


def with_adapter(backend: Backend, adapter_file: str | Path, scale: float = 1.0) -> Backend:
    """The backend with a LoRA adapter, from a safetensors file. PEFT's scale is alpha over rank."""
    properties = {"adapter": str(adapter_file), "adapter_scale": scale}
    return backend + Backend("lora", properties, traits=frozenset({"lora"}))


def _npu_on_the_cpu(name: str, **properties: str) -> Backend:
    emulation = {"NPU_USE_NPUW": "YES", "NPUW_DEVICES": "CPU", "NPUW_ONLINE_PIPELINE": "NONE"}
    properties |= emulation | {"INFERENCE_PRECISION_HINT": "f32"}
    return Backend(name, properties, device="NPU", traits=frozenset({"npu"}))


NPU_STATEFUL = _npu_on_the_cpu("npu-stateful")
NPU_STATIC = _npu_on_the_cpu("npu-static", STATIC_PIPELINE="YES")
