"""The `encoder` fixture."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genai_compat.compare import evidence
from genai_compat.compare.values import ReferenceValues
from genai_compat.pipelines.encoder import calls
from genai_compat.pipelines.subject import Question, Subject
from genai_compat.pipelines.witness import Witness
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.stages.calls import Call, call
from genai_compat.stages.runtime import Loader

# For drift between cells. With every value, or every digit, rounding alone would show as drift.
_SUMMARY_VALUES, _SUMMARY_DIGITS = 4, 3


@dataclass(frozen=True)
class EncoderRequest:
    """Texts to embed or, with a query, to score."""

    texts: list[str]
    options: dict[str, Any]
    """`max_length`, and for embeddings `pooling` and `normalize`."""
    query: str | None = None

    def ask(self, witness: Witness) -> Call[NDArray[np.float32]]:
        parts = witness.model, witness.tokenizer
        return call(calls.encode_as_saved, *parts, self.texts, self.query, self.options)


class Encoder(Subject):
    """An embedding or a reranking model. Compare its answers with `assert_close`."""

    def reference(self, request: EncoderRequest) -> ReferenceValues:
        """A vector or a relevance for each text, by PyTorch in f32."""
        return self._values(request.ask)

    def rounded(self, request: EncoderRequest) -> NDArray[np.float32]:
        """The same in bf16, with the weights rounded to the recipe's format."""
        weights = self.recipe.weight_format
        return self._ask(lambda on: request.ask(on).but(model=on.rounded(weights)))

    def genai(self, request: EncoderRequest, backend: Backend = DEFAULT) -> list[Any]:
        """The same by GenAI."""
        backend += Backend("as-saved", request.options)
        if request.query is None:
            return list(self._run(backend, calls.embed, request.texts).tolist())
        return self.genai_relevance(request.query, request.texts, backend)

    def genai_in_embedding_pipeline(self, request: EncoderRequest, **options: str) -> list[Any]:
        """The same by `EmbeddingPipeline`, whose `embed` gets the options."""
        backend = Backend("as-saved", request.options)
        general = _InEmbeddingPipeline(self.recipe, self.stages)
        vectors = general.on_shared_pipeline(
            calls.embed_any, request.texts, options, backend=backend
        )
        return list(vectors.tolist())

    def reference_embeddings(self, texts: list[str], pooling: str) -> ReferenceValues:
        """A unit vector for each text, with "MEAN" or "CLS" pooling."""
        return self._values(
            lambda on: call(calls.reference_embed, on.model, on.tokenizer, texts, pooling)
        )

    def genai_embeddings(
        self, texts: list[str], pooling: str, backend: Backend = DEFAULT
    ) -> list[list[float]]:
        """The same by GenAI."""
        backend += Backend("embedding", {"pooling": pooling, "normalize": True})
        return list(self._run(backend, calls.embed, texts).tolist())

    def reference_relevance(self, query: str, texts: list[str]) -> ReferenceValues:
        """How relevant each text is to the query, from 0 to 1."""
        return self._values(
            lambda on: call(calls.reference_rerank, on.model, on.tokenizer, query, texts)
        )

    def reference_choice(self, query: str, texts: list[str]) -> ReferenceValues:
        """The same for a model with two classes, or one that answers "yes" or "no"."""
        return self._values(
            lambda on: call(calls.reference_choice, on.model, on.tokenizer, query, texts)
        )

    def genai_relevance(
        self, query: str, texts: list[str], backend: Backend = DEFAULT
    ) -> list[float]:
        """The same by GenAI, in the order of the texts. One that it leaves out gets NaN."""
        ranked = dict(self.genai_ranking(query, texts, backend))
        return [ranked.get(index, math.nan) for index in range(len(texts))]

    def genai_ranking(
        self, query: str, texts: list[str], backend: Backend = DEFAULT
    ) -> list[tuple[int, float]]:
        """The index and the relevance of each text, the most relevant first."""
        backend += Backend("reranking", {"top_n": len(texts)})
        ranking = self._run(backend, calls.rerank, query, texts)
        return [(int(index), relevance) for index, relevance in ranking]

    def _values(self, question: Question[NDArray[np.float32]]) -> ReferenceValues:
        values = self._ask(question)
        summary = np.atleast_2d(values)[:, :_SUMMARY_VALUES].astype(float).round(_SUMMARY_DIGITS)
        evidence.current().references.append(str(summary.tolist()))
        return ReferenceValues(values.tolist(), lambda: self._ask(question, optimum=True))


class _InEmbeddingPipeline(Subject):
    def _loader(self, backend: Backend) -> Loader:
        return calls.load_any_embedder


SUBJECT = Encoder
