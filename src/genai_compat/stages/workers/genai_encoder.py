"""Embeddings and reranking with GenAI."""

from .genai_adapter import current


def embed(texts: list[str]) -> list[list[float]]:
    with current() as pipeline:
        return list(pipeline.embed_documents(texts))


def rerank(query: str, texts: list[str]) -> list[tuple[int, float]]:
    with current() as pipeline:
        return list(pipeline.rerank(query, texts))
