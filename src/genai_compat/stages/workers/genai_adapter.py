"""Configuring GenAI. Every difference between its releases is in this module."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from genai_compat.versions import satisfied

if TYPE_CHECKING:
    import openvino
    import openvino_genai as genai

Options = dict[str, Any]


# In the test process


def variables(packages: Mapping[str, str], properties: Options) -> dict[str, str]:
    """Before 2026.2 the f32 hint reaches neither the vision encoder of a paged pipeline nor
    the NPU emulation. They run in f32 all the same on a CPU that shows no 16-bit instructions.
    """
    is_f32 = properties.get("INFERENCE_PRECISION_HINT") == "f32"
    loses_hint = satisfied("openvino-genai<2026.2", packages)
    return {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE"} if is_f32 and loses_hint else {}


def default_attention(packages: Mapping[str, str], *, is_vision: bool) -> str:
    is_paged = satisfied(f"openvino-genai>=2025.{2 if is_vision else 1}", packages)
    return "paged" if is_paged else "stateful"


# In the runtime's process


def build() -> str:
    return str(genai.__version__)


def release() -> tuple[int, ...]:
    return tuple(map(int, genai.__version__.split(".")[:2]))


def read_vision_config(folder: str) -> None:
    """Always raises. GenAI opens the language model before the config, so any graph stands in."""
    value = openvino.op.Parameter(openvino.Type.f32, openvino.Shape([1]))
    openvino.save_model(
        openvino.Model([value.output(0)], [value]), f"{folder}/openvino_language_model.xml"
    )
    genai.VLMPipeline(folder, "CPU")


def configured(config: Any, options: Options) -> Any:
    # Unlike keyword arguments, attributes refuse a name that this release does not know.
    for name, value in options.items():
        setattr(config, name, value)
    return config


def native_properties(properties: Options, device: str, *, is_vision: bool = False) -> Options:
    """Turns the plain data of a backend into GenAI's objects."""
    if release() < (2025, 2 if is_vision else 1):
        # Here attention has no name. It is stateful unless there is a scheduler.
        is_paged = properties.pop("ATTENTION_BACKEND", None) == "PA"
        if is_paged:
            properties.setdefault("scheduler_config", {"num_kv_blocks": 64})
    if "draft_model" in properties:
        precision = {name: value for name, value in properties.items() if name.isupper()}
        properties["draft_model"] = genai.draft_model(
            properties["draft_model"], device, **precision
        )
    if "scheduler_config" in properties:
        properties["scheduler_config"] = _scheduler_config(properties["scheduler_config"])
    if "adapter" in properties:
        adapter = genai.Adapter(properties.pop("adapter"))
        properties["adapters"] = genai.AdapterConfig(adapter, properties.pop("adapter_scale", 1.0))
    return properties


def _scheduler_config(fields: Options) -> Any:
    """A nested config is a dictionary of its constructor's arguments, with enums by name."""
    fields = dict(fields)
    if eviction := fields.get("cache_eviction_config"):
        fields["cache_eviction_config"] = _eviction_config(dict(eviction))
    if sparse := fields.get("sparse_attention_config"):
        mode = getattr(genai.SparseAttentionMode, sparse["mode"])
        fields["sparse_attention_config"] = genai.SparseAttentionConfig(**sparse | {"mode": mode})
    return configured(genai.SchedulerConfig(), fields)


def _eviction_config(fields: Options) -> Any:
    fields["aggregation_mode"] = getattr(genai.AggregationMode, fields["aggregation_mode"])
    if crush := fields.get("kvcrush_config"):
        anchor = getattr(genai.KVCrushAnchorPointMode, crush["anchor_point_mode"])
        fields["kvcrush_config"] = genai.KVCrushConfig(**crush | {"anchor_point_mode": anchor})
    adaptive = fields.pop("adaptive_rkv_config", None)
    config = genai.CacheEvictionConfig(**fields)
    if adaptive:
        configured(config.adaptive_rkv_config, adaptive)
    return config


def text_config(config: Any, options: Options) -> Any:
    """`config`, which is the model's own generation config, with these options."""
    if not templates_a_lone_turn():
        options = dict(options)
        if options.pop("apply_chat_template", False):
            raise NotImplementedError("apply_chat_template needs GenAI 2025.1")
    if "stop_strings" in options:
        options = options | {"stop_strings": set(options["stop_strings"])}
    if "stop_token_ids" in options:
        options = options | {"stop_token_ids": {*options["stop_token_ids"], *config.stop_token_ids}}
    if "stop_criteria" in options:
        options = options | {"stop_criteria": getattr(genai.StopCriteria, options["stop_criteria"])}
    if "structured_output_config" in options:
        structure = configured(genai.StructuredOutputConfig(), options["structured_output_config"])
        options = options | {"structured_output_config": structure}
    return configured(config, options)


def settings(pipe: Any, keys: list[str]) -> Options:
    """What the pipeline has read for these keys of generation_config.json, in that file's terms."""
    config = pipe.get_generation_config()
    found = {key: getattr(config, key) for key in keys if hasattr(config, key)}
    if "eos_token_id" in keys:
        found["eos_token_id"] = config.stop_token_ids or {config.eos_token_id}
    if "early_stopping" in keys and hasattr(config, "stop_criteria"):
        found["early_stopping"] = {"EARLY": True, "NEVER": "never"}.get(config.stop_criteria.name)
    return found


def without(config: Any, keys: list[str]) -> Any:
    """The generation config as if generation_config.json lacked these keys."""
    blank = genai.GenerationConfig()
    names = ["stop_criteria" if key == "early_stopping" else key for key in keys]
    return configured(
        config, {name: getattr(blank, name) for name in names if hasattr(blank, name)}
    )


def templates_a_lone_turn() -> bool:
    """Before 2025.1 a conversation always uses the chat template, and nothing else can."""
    return release() >= (2025, 1)


def streamer(chunks: list[str], cancel_after: int | None) -> Callable[[str], Any]:
    def receive(chunk: str) -> Any:
        chunks.append(chunk)
        enough = cancel_after is not None and len(chunks) >= cancel_after
        if release() < (2025, 1):
            return enough
        return genai.StreamingStatus.CANCEL if enough else genai.StreamingStatus.RUNNING

    return receive


def encode_options(options: Options) -> Options:
    # `max_length` alone truncated until a separate switch came.
    if "max_length" in options and "truncation" in (genai.Tokenizer.encode.__doc__ or ""):
        return options | {"truncation": True}
    return options
