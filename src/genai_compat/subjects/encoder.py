"""Embedding and reranking models."""

from genai_compat.stages.backends import Backend
from genai_compat.subjects.base import Subject


class Encoder(Subject):
    def reference_embeddings(self, texts: list[str], pooling: str) -> list[list[float]]:
        return list(self._refer("hf_encoder.embed", texts=texts, pooling=pooling))

    def genai_embeddings(self, texts: list[str], pooling: str) -> list[list[float]]:
        backend = Backend("embedding", {"pooling": pooling, "normalize": True})
        return list(self._run(backend, "genai_encoder.embed", texts=texts))

    def reference_relevance(self, query: str, texts: list[str]) -> list[float]:
        return list(self._refer("hf_encoder.rerank", query=query, texts=texts))

    def genai_ranking(self, query: str, texts: list[str]) -> list[tuple[int, float]]:
        """The index and the relevance of each text, the most relevant first."""
        backend = Backend("reranking", {"top_n": len(texts)})
        ranking = self._run(backend, "genai_encoder.rerank", query=query, texts=texts)
        return [(index, relevance) for index, relevance in ranking]
