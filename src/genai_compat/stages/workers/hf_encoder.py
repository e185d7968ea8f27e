"""Reference embeddings and reranking scores."""

from typing import Any

import torch

from .hf_adapter import load


@torch.no_grad()  # type: ignore[untyped-decorator]  # torch is untyped here
def embed(source: dict[str, Any], texts: list[str], pooling: str) -> list[list[float]]:
    checkpoint, model = load(source)
    vectors = []
    for text in texts:
        states = model(**checkpoint.tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        vector = states[0] if pooling == "CLS" else states.mean(0)
        vectors.append((vector / vector.norm()).tolist())
    return vectors


@torch.no_grad()  # type: ignore[untyped-decorator]  # torch is untyped here
def rerank(source: dict[str, Any], query: str, texts: list[str]) -> list[float]:
    checkpoint, model = load(source)
    pairs = (checkpoint.tokenizer(query, text, return_tensors="pt") for text in texts)
    return [float(model(**pair).logits[0, 0].sigmoid()) for pair in pairs]
