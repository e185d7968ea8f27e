"""Running an export through optimum: the witness that tells export faults from runtime faults."""

from functools import lru_cache
from typing import Any

_MODEL_CLASSES = {
    "llm": "OVModelForCausalLM",
    "vlm": "OVModelForVisualCausalLM",
    "whisper": "OVModelForSpeechSeq2Seq",
    "embedder": "OVModelForFeatureExtraction",
    "reranker": "OVModelForSequenceClassification",
}
_F32 = {
    "INFERENCE_PRECISION_HINT": "f32",
    "KV_CACHE_PRECISION": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0",
}


@lru_cache(maxsize=1)
def load_export(kind: str, folder: str, trust_remote_code: bool) -> Any:
    import optimum.intel

    return getattr(optimum.intel, _MODEL_CLASSES[kind]).from_pretrained(
        folder, ov_config=dict(_F32), trust_remote_code=trust_remote_code
    )
