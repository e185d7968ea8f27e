"""How close two scores must be for either choice to count as right."""

from collections.abc import Mapping

F32 = 1e-3
"""About ten times the largest logit error measured in f32."""
REDUCED_CACHE = 0.05
"""For f32 arithmetic on a compressed KV cache, where the error reaches 0.023."""
REDUCED_PRECISION = 1.0
"""For bf16 or f16 arithmetic, where the error of a trained model reaches 0.67."""


def margin_for(properties: Mapping[str, object]) -> float:
    if properties.get("INFERENCE_PRECISION_HINT") != "f32":
        return REDUCED_PRECISION
    return F32 if properties.get("KV_CACHE_PRECISION") == "f32" else REDUCED_CACHE
