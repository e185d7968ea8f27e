"""Timing PyTorch and optimum with the stopwatch, and examining the stopwatch itself."""

import time
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypedDict

from genai_compat.stages.workers.hf_adapter import (
    drop_legacy_whisper_prompt,
    load_feature_extractor,
    load_processor,
    load_tokenizer,
)
from genai_compat.stages.workers.hf_stopwatch import replaced_forward, timed_generate
from genai_compat.stages.workers.workload import (
    PROMPT,
    SEARCHES,
    SampleData,
    audio,
    peak_bytes,
    picture,
)

if TYPE_CHECKING:
    import torch
    from PIL import Image


class Examination(TypedDict):
    """One generation under the stopwatch, with delays planted in its forward calls."""

    steps: list[float]
    forwards: list[float]
    wall: float
    plain_tokens: list[int]
    timed_tokens: list[int]
    untouched: bool


def workload(pipeline: str, folder: str, trust_remote_code: bool) -> dict[str, Any]:
    """The inputs of `generate`."""
    if pipeline == "whisper":
        extractor = load_feature_extractor(folder, trust_remote_code)
        inputs = extractor(audio(), sampling_rate=16_000, return_tensors="pt")
        return dict(inputs)
    tokenizer = load_tokenizer(folder, trust_remote_code)
    if pipeline != "vlm":
        return dict(tokenizer(PROMPT, return_tensors="pt", return_token_type_ids=False))
    processor = load_processor(folder, trust_remote_code)
    text = tokenizer.apply_chat_template(
        [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}],
        chat_template=getattr(processor, "chat_template", None),
        add_generation_prompt=True,
        tokenize=False,
    )
    return dict(processor(text=[text], images=[Image.fromarray(picture())], return_tensors="pt"))


def measure(model: Any, inputs: dict[str, Any], search: str, tokens: int) -> SampleData:
    _, watch = timed_generate(model, _arguments(model, inputs, search, tokens))
    return {"steps": watch.step_seconds, "forwards": watch.forward_seconds, "peak": peak_bytes()}


def examine(model: Any, inputs: dict[str, Any], search: str, delays: list[float]) -> Examination:
    """Generate with and without the stopwatch, on a clock that each forward call moves on."""
    arguments = _arguments(model, inputs, search, len(delays))
    torch.manual_seed(0)
    plain = model.generate(**arguments)
    due, skipped = iter(delays), [0.0]

    def clock() -> float:
        return time.perf_counter() + sum(skipped)

    def delayed(forward: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(forward)
        def delayed_forward(*positional: Any, **named: Any) -> Any:
            skipped.append(next(due))
            return forward(*positional, **named)

        return delayed_forward

    with replaced_forward(model, delayed(model.forward)):
        before = _forwards(model)
        torch.manual_seed(0)
        began = clock()
        timed, watch = timed_generate(model, arguments, clock)
        wall = clock() - began
        untouched = _forwards(model) == before
    return {
        "steps": watch.step_seconds,
        "forwards": watch.forward_seconds,
        "wall": wall,
        "plain_tokens": plain[0].tolist(),
        "timed_tokens": timed[0].tolist(),
        "untouched": untouched,
    }


def _arguments(model: Any, inputs: dict[str, Any], search: str, tokens: int) -> dict[str, Any]:
    if model.config.is_encoder_decoder:
        drop_legacy_whisper_prompt(model)
    # With a language given, no forward call is spent on detecting it.
    if getattr(model.generation_config, "is_multilingual", False):
        inputs = inputs | {"language": "<|en|>"}
    return {**inputs, "min_new_tokens": tokens, "max_new_tokens": tokens, **SEARCHES[search]}


def _forwards(model: Any) -> list[Any]:
    parts = [model, model.get_encoder()] if model.config.is_encoder_decoder else [model]
    return [(vars(part).get("forward"), type(part).forward) for part in parts]
