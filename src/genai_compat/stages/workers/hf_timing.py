"""Timing PyTorch and optimum with the probe, and examining the probe itself."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from PIL import Image

from .hf_adapter import drop_legacy_whisper_prompt, load
from .hf_probe import replaced_forward, timed_generate
from .workload import PROMPT, audio, peak_bytes, picture

_SEARCHES: dict[str, dict[str, Any]] = {
    "greedy": {"do_sample": False},
    "sampling": {"do_sample": True},
    "beams": {"do_sample": False, "num_beams": 3},
}


def measure(source: dict[str, Any], search: str, tokens: int) -> dict[str, Any]:
    model, arguments = _prepare(source, search, tokens)
    _, probe = timed_generate(model, arguments)
    return {"steps": probe.step_seconds, "forwards": probe.forward_seconds, "peak": peak_bytes()}


def examine(source: dict[str, Any], search: str, delays: list[float]) -> dict[str, Any]:
    """Generate with and without the probe, on a clock that each forward call moves on."""
    model, arguments = _prepare(source, search, len(delays))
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
        probed, probe = timed_generate(model, arguments, clock)
        wall = clock() - began
        untouched = _forwards(model) == before
    return {
        "steps": probe.step_seconds,
        "forwards": probe.forward_seconds,
        "wall": wall,
        "plain_tokens": plain[0].tolist(),
        "probed_tokens": probed[0].tolist(),
        "untouched": untouched,
    }


def _forwards(model: Any) -> list[Any]:
    parts = [model, model.get_encoder()] if model.config.is_encoder_decoder else [model]
    return [(vars(part).get("forward"), type(part).forward) for part in parts]


def _prepare(source: dict[str, Any], search: str, tokens: int) -> tuple[Any, dict[str, Any]]:
    checkpoint, model = load(source)
    tokenizer = checkpoint.tokenizer
    if checkpoint.kind == "whisper":
        drop_legacy_whisper_prompt(model)
        inputs = checkpoint.feature_extractor(audio(), sampling_rate=16_000, return_tensors="pt")
        # With a language given, no forward call is spent on detecting it.
        if getattr(model.generation_config, "is_multilingual", False):
            inputs = {**inputs, "language": "<|en|>"}
    elif checkpoint.kind == "vlm":
        content = [{"type": "image"}, {"type": "text", "text": PROMPT}]
        text = tokenizer.apply_chat_template(
            [{"role": "user", "content": content}],
            chat_template=getattr(checkpoint.processor, "chat_template", None),
            add_generation_prompt=True,
            tokenize=False,
        )
        images = [Image.fromarray(picture())]
        inputs = checkpoint.processor(text=[text], images=images, return_tensors="pt")
    else:
        inputs = tokenizer(PROMPT, return_tensors="pt", return_token_type_ids=False)
    length = {"min_new_tokens": tokens, "max_new_tokens": tokens}
    return model, {**inputs, **length, **_SEARCHES[search]}
