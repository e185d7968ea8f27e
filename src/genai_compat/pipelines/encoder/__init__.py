"""Embedding and reranking models."""

from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.encoder.calls import load_embedder, load_reranker

PIPELINES = [
    Pipeline(
        name="embedder",
        suite="wwb",
        load=load_embedder,
        export_task="feature-extraction",
        transformers_classes=("AutoModel",),
        optimum_class="OVModelForFeatureExtraction",
    ),
    Pipeline(
        name="reranker",
        suite="wwb",
        load=load_reranker,
        export_task="text-classification",
        transformers_classes=("AutoModelForSequenceClassification",),
        optimum_class="OVModelForSequenceClassification",
    ),
    # A language model that ranks by its odds of answering "yes", as Qwen3-Reranker does.
    Pipeline(
        name="causal-reranker",
        suite="wwb",
        load=load_reranker,
        export_task="text-generation-with-past",
        transformers_classes=("AutoModelForCausalLM",),
        optimum_class="OVModelForCausalLM",
    ),
]
