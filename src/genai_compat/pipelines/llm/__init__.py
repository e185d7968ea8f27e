"""Language models."""

from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.llm.calls import load

PIPELINES = [
    Pipeline(
        name="llm",
        suite="llm",
        load=load,
        export_task="text-generation-with-past",
        transformers_classes=("AutoModelForCausalLM",),
        optimum_class="OVModelForCausalLM",
    )
]
