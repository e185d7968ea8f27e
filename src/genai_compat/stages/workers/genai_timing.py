"""Timing GenAI, from its own `perf_metrics`."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.genai_adapter import configured, templates_a_lone_turn, text_config
from genai_compat.stages.workers.workload import (
    PROMPT,
    SEARCHES,
    SampleData,
    audio,
    peak_bytes,
    picture,
)

if TYPE_CHECKING:
    import openvino


def measure(pipe: Any, pipeline: str, search: str, tokens: int) -> SampleData:
    # Not `min_new_tokens`: before 2026.2 that forces the end token where all logits are negative.
    options = SEARCHES[search] | {"ignore_eos": True, "max_new_tokens": tokens}
    defaults = pipe.get_generation_config()
    if pipeline == "whisper":
        language = {"language": "<|en|>"} if defaults.is_multilingual else {}
        result = pipe.generate(audio().tolist(), configured(defaults, options | language))
    elif pipeline == "vlm":
        config = text_config(defaults, options | {"apply_chat_template": templates_a_lone_turn()})
        images = [openvino.Tensor(picture()[None])]
        result = pipe.generate(PROMPT, images=images, generation_config=config)
    else:
        config = text_config(defaults, options | {"apply_chat_template": False})
        result = pipe.generate([PROMPT], config)
    metrics = result.perf_metrics
    raw = metrics.raw_metrics
    # The tokens' arrival times are in milliseconds, and the other durations in microseconds.
    later = [(end - start) / 1e3 for start, end in pairwise(raw.m_new_token_times)]
    return {
        "steps": [metrics.get_ttft().mean / 1e3, *later],
        "forwards": [duration / 1e6 for duration in raw.token_infer_durations],
        "peak": peak_bytes(),
    }
