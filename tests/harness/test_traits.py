import pytest

from genai_compat.models.traits import model_traits

PER_LAYER = {
    "full_attention": {"rope_type": "linear"},
    "sliding_attention": {"rope_type": "default"},
}


@pytest.mark.parametrize(
    ("model_type", "config", "traits"),
    [
        ("llama", {"rope_scaling": None}, set()),
        ("mistral", {}, {"sliding-window"}),
        ("mistral", {"sliding_window": None}, set()),
        ("qwen2", {"sliding_window": 32768}, set()),
        ("qwen2", {"sliding_window": 64, "use_sliding_window": True}, {"sliding-window"}),
        ("gemma2", {"sliding_window": 64, "layer_types": ["full_attention"]}, set()),
        ("gemma3", {"text_config": {"model_type": "gemma3_text"}}, {"sliding-window"}),
        ("gemma4", {"text_config": {"rope_parameters": PER_LAYER}}, {"rope-linear"}),
        ("phi3", {"rope_scaling": {"type": "su"}}, {"rope-longrope"}),
        ("qwen2_vl", {"rope_scaling": {"type": "default", "mrope_section": [2]}}, {"rope-mrope"}),
        ("falcon", {"alibi": True}, {"alibi"}),
        ("falcon", {"alibi": False}, set()),
        ("qwen3_moe", {}, {"experts"}),
        ("jamba", {"num_experts": 16}, {"experts"}),
        ("jamba", {"num_experts": 1}, set()),
        ("odd", {"text_config": 3, "rope_scaling": "x", "sliding_window": [1]}, set()),
    ],
)
def test_traits_of_a_configuration(model_type, config, traits):
    assert model_traits({"model_type": model_type, **config}) == {f"model:{model_type}", *traits}
