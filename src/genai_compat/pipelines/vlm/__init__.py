"""Vision-language models, and omni models, which also hear and speak."""

from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.vlm.calls import load

PIPELINES = [
    Pipeline(
        name="vlm",
        suite="vlm",
        load=load,
        export_task="image-text-to-text",
        transformers_classes=("AutoModelForImageTextToText", "AutoModelForVision2Seq"),
        optimum_class="OVModelForVisualCausalLM",
    ),
    Pipeline(
        name="omni",
        suite="vlm",
        load=load,
        export_task="image-text-to-text",
        transformers_classes=("AutoModelForTextToWaveform",),
        optimum_class="OVModelForVisualCausalLM",
    ),
]
