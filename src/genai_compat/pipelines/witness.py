"""The Hugging Face objects that answer a request, as arguments of calls."""

from dataclasses import dataclass
from typing import Any

from genai_compat.pipelines.description import Pipeline
from genai_compat.results.format import Stage
from genai_compat.stages.backends import F32
from genai_compat.stages.calls import call
from genai_compat.stages.workers import (
    gguf_reading,
    hf_adapter,
    hf_rounding,
    hf_timing,
    optimum_export,
)


@dataclass(frozen=True)
class Witness:
    """PyTorch on the checkpoint or, where there is an `export`, optimum on that."""

    pipeline: Pipeline
    checkpoint: str
    trust_remote_code: bool
    export: str | None = None
    adapter: str | None = None
    gguf: str = ""

    @property
    def stage(self) -> Stage:
        return Stage.REFERENCE if self.export is None else Stage.EXPORT

    @property
    def model(self) -> Any:
        pipeline, trust = self.pipeline, self.trust_remote_code
        if self.gguf:
            return call(gguf_reading.load_weights, self.checkpoint, self.gguf).kept("model")
        if self.export is None:
            classes = list(pipeline.transformers_classes)
            if self.adapter:
                adapted = call(
                    hf_adapter.load_adapted, self.checkpoint, classes, trust, self.adapter
                )
                return adapted.kept("model")
            return call(hf_adapter.load_model, self.checkpoint, classes, trust).kept("model")
        loading = call(optimum_export.load_export, self.export, pipeline.optimum_class, F32, trust)
        return loading.kept("model")

    def rounded(self, weight_format: str) -> Any:
        """The model in bf16, with its weights rounded to that format."""
        return call(hf_rounding.rounded, self.model, weight_format).kept("rounded")

    @property
    def tokenizer(self) -> Any:
        if self.gguf:
            return call(gguf_reading.load_described_tokenizer, self.checkpoint).kept("tokenizer")
        return call(hf_adapter.load_tokenizer, self.checkpoint, self.trust_remote_code).kept(
            "tokenizer"
        )

    @property
    def processor(self) -> Any:
        return call(hf_adapter.load_processor, self.checkpoint, self.trust_remote_code).kept(
            "processor"
        )

    @property
    def feature_extractor(self) -> Any:
        loading = call(hf_adapter.load_feature_extractor, self.checkpoint, self.trust_remote_code)
        return loading.kept("processor")

    @property
    def workload(self) -> Any:
        """The inputs on which `latency` times the model."""
        making = call(
            hf_timing.workload, self.pipeline.name, self.checkpoint, self.trust_remote_code
        )
        return making.kept("workload")
