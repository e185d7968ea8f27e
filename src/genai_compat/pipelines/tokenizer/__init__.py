"""Tokenizers, without their models."""

from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.tokenizer.calls import load

PIPELINES = [Pipeline(name="tokenizer", suite="llm", load=load, export_task=None)]
