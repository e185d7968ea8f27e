"""Loading and configuring GenAI. Every difference between its releases is in this module."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import openvino
import openvino_genai as genai

RELEASE = tuple(int(part) for part in re.findall(r"\d+", genai.__version__)[:2])
# Before this a conversation always uses the chat template, and nothing else can.
TEMPLATES_A_LONE_TURN = RELEASE >= (2025, 1)
# A pipeline of a real model takes most of a gigabyte.
_KEPT_PIPELINES = 2
_SETS = ("stop_strings", "stop_token_ids")

_pipelines: dict[str, Any] = {}


def build() -> str:
    return str(genai.__version__)


def read_vision_config(folder: str) -> None:
    """Always raises. GenAI opens the language model before the config, so any graph stands in."""
    value = openvino.op.Parameter(openvino.Type.f32, openvino.Shape([1]))
    openvino.save_model(
        openvino.Model([value.output(0)], [value]), f"{folder}/openvino_language_model.xml"
    )
    genai.VLMPipeline(folder, "CPU")


def load(kind: str, folder: str, device: str, properties: dict[str, Any]) -> None:
    """Make this the pipeline that `current` gives."""
    key = repr((folder, kind, device, properties))
    pipeline = _pipelines.pop(key, None)
    others = [other for other in _pipelines if other.startswith(f"({folder!r}")]
    for stale in _pipelines.keys() - set(others[1 - _KEPT_PIPELINES :]):
        del _pipelines[stale]
    _pipelines[key] = pipeline or _create(kind, folder, device, properties)


@contextmanager
def current() -> Iterator[Any]:
    key = next(reversed(_pipelines))
    try:
        yield _pipelines[key]
    except Exception:
        # A failed request can stay queued in the pipeline and fail the next test too.
        del _pipelines[key]
        raise


def _create(kind: str, folder: str, device: str, plain: dict[str, Any]) -> Any:
    properties = _native(kind, folder, device, plain)
    if kind == "tokenizer":
        return genai.Tokenizer(folder)
    if kind == "batcher":
        scheduler = properties.pop("scheduler_config")
        return genai.ContinuousBatchingPipeline(folder, scheduler, device, properties)
    if kind == "embedder":
        pooling = properties.pop("pooling")
        properties["pooling_type"] = getattr(genai.TextEmbeddingPipeline.PoolingType, pooling)
    name = {
        "llm": "LLMPipeline",
        "vlm": "VLMPipeline",
        "whisper": "WhisperPipeline",
        "embedder": "TextEmbeddingPipeline",
        "reranker": "TextRerankPipeline",
    }[kind]
    return getattr(genai, name)(folder, device, **properties)


def _native(kind: str, folder: str, device: str, plain: dict[str, Any]) -> dict[str, Any]:
    properties = dict(plain)
    names_backends = RELEASE >= (2025, 2) if kind == "vlm" else RELEASE >= (2025, 1)
    if not names_backends and properties.pop("ATTENTION_BACKEND", None) == "PA":
        # Here attention is stateful unless there is a scheduler.
        properties.setdefault("scheduler_config", {"num_kv_blocks": 64})
    if "scheduler_config" in properties:
        properties["scheduler_config"] = _assigned(
            genai.SchedulerConfig(), properties["scheduler_config"]
        )
    if "draft_model" in properties:
        precision = {name: value for name, value in plain.items() if name.isupper()}
        properties["draft_model"] = genai.draft_model(plain["draft_model"], device, **precision)
    if "adapter" in properties:
        adapter = genai.Adapter(properties.pop("adapter"))
        properties["adapters"] = genai.AdapterConfig(adapter, 1.0)
    return properties


def text_config(defaults: Any, options: dict[str, Any]) -> Any:
    """The model's own generation config, greedy and without a chat template unless asked."""
    values: dict[str, Any] = {"do_sample": False, "apply_chat_template": False, **options}
    if not TEMPLATES_A_LONE_TURN and values.pop("apply_chat_template"):
        raise NotImplementedError("apply_chat_template needs GenAI 2025.1")
    values |= {name: set(options[name]) for name in _SETS if name in options}
    if "stop_token_ids" in values:
        values["stop_token_ids"] |= defaults.stop_token_ids
    if "stop_criteria" in values:
        values["stop_criteria"] = getattr(genai.StopCriteria, values["stop_criteria"])
    if "structured_output_config" in values:
        structure = values["structured_output_config"]
        values["structured_output_config"] = _assigned(genai.StructuredOutputConfig(), structure)
    return _assigned(defaults, values)


def vision_config(defaults: Any, options: dict[str, Any]) -> Any:
    return text_config(defaults, {"apply_chat_template": TEMPLATES_A_LONE_TURN} | options)


def speech_config(defaults: Any, options: dict[str, Any]) -> Any:
    return _assigned(defaults, options)


def streamer(chunks: list[str], cancel_after: int | None) -> Callable[[str], Any]:
    def receive(chunk: str) -> Any:
        chunks.append(chunk)
        enough = cancel_after is not None and len(chunks) >= cancel_after
        if RELEASE < (2025, 1):
            return enough
        return genai.StreamingStatus.CANCEL if enough else genai.StreamingStatus.RUNNING

    return receive


def encode_options(options: dict[str, Any]) -> dict[str, Any]:
    # `max_length` alone truncated until a separate switch came.
    has_switch = "truncation" in (genai.Tokenizer.encode.__doc__ or "")
    return options | {"truncation": True} if has_switch and "max_length" in options else options


def _assigned(target: Any, values: dict[str, Any]) -> Any:
    # Unlike keyword arguments, attributes refuse a name that this release does not know.
    for name, value in values.items():
        setattr(target, name, value)
    return target
