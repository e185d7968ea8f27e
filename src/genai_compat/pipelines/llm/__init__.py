"""Language models."""

from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.llm.calls import load
from genai_compat.pipelines.llm.eagle_calls import export_draft

PIPELINES = [
    Pipeline(
        name="llm",
        suite="llm",
        load=load,
        export_task="text-generation-with-past",
        transformers_classes=("AutoModelForCausalLM",),
        optimum_class="OVModelForCausalLM",
    ),
    Pipeline(
        name="eagle3-draft",
        suite="llm",
        load=load,
        export_task="text-generation-with-past",
        export=export_draft,
    ),
]
