"""Timing GenAI, from its own `perf_metrics`."""

from itertools import pairwise
from typing import Any

import openvino

from .genai_adapter import current, speech_config, text_config, vision_config
from .workload import PROMPT, audio, peak_bytes, picture

_SEARCHES: dict[str, dict[str, Any]] = {
    "greedy": {},
    "sampling": {"do_sample": True},
    "beams": {"num_beams": 3},
}


def measure(kind: str, search: str, tokens: int) -> dict[str, Any]:
    options = _SEARCHES[search] | {"min_new_tokens": tokens, "max_new_tokens": tokens}
    with current() as pipeline:
        defaults = pipeline.get_generation_config()
        if kind == "whisper":
            language = {"language": "<|en|>"} if defaults.is_multilingual else {}
            result = pipeline.generate(
                audio().tolist(), speech_config(defaults, options | language)
            )
        elif kind == "vlm":
            images, config = [openvino.Tensor(picture()[None])], vision_config(defaults, options)
            result = pipeline.generate(PROMPT, images=images, generation_config=config)
        else:
            result = pipeline.generate([PROMPT], text_config(defaults, options))
    metrics = result.perf_metrics
    raw = metrics.raw_metrics
    # The tokens' arrival times are in milliseconds, and the other durations in microseconds.
    arrivals = raw.m_new_token_times
    later = [(end - start) / 1e3 for start, end in pairwise(arrivals)]
    return {
        "steps": [metrics.get_ttft().mean / 1e3, *later],
        "forwards": [duration / 1e6 for duration in raw.token_infer_durations],
        "peak": peak_bytes(),
    }
