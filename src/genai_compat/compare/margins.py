"""How close two scores must be for either choice to count as right."""

from collections.abc import Mapping

from genai_compat.compare.outputs import Row

F32_MARGIN = 1e-3
"""About ten times the largest logit error measured in f32."""
REDUCED_CACHE = 0.05
"""For f32 arithmetic on a compressed KV cache, where the error reaches 0.023."""
REDUCED_PRECISION = 1.0
"""For bf16 or f16 arithmetic, where the error of a trained model reaches 0.67."""


def margin_for(properties: Mapping[str, object]) -> float:
    if not _is_f32(properties.get("INFERENCE_PRECISION_HINT")):
        return REDUCED_PRECISION
    return F32_MARGIN if _is_f32(properties.get("KV_CACHE_PRECISION")) else REDUCED_CACHE


def scores_agree(expected: Row, actual: Row, margin: float) -> bool:
    """Errors add up over the tokens. A beam's length penalty may leave the sum undivided."""
    if expected.score is None or actual.score is None:
        return not expected.is_beam
    return (
        abs(actual.score - expected.score)
        <= margin * len(expected.tokens) + expected.score_rounding
    )


def _is_f32(precision: object) -> bool:
    # Another spelling in --ov-config must not widen the margin a thousandfold.
    return str(precision).lower() in ("f32", "fp32")
