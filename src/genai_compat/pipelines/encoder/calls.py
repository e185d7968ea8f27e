"""Embeddings and reranking with transformers and with GenAI."""

from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.genai_adapter import Options

if TYPE_CHECKING:
    import numpy as np
    import openvino_genai as genai
    import torch

    Array = np.typing.NDArray[np.float32]


# transformers


def reference_embed(model: Any, tokenizer: Any, texts: list[str], pooling: str) -> "Array":
    vectors = []
    for text in texts:
        with torch.no_grad():
            states = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        vector = states[0] if pooling == "CLS" else states.mean(0)
        vectors.append(vector / vector.norm())
    return np.asarray(torch.stack(vectors))


def reference_rerank(model: Any, tokenizer: Any, query: str, texts: list[str]) -> "Array":
    pairs = (tokenizer(query, text, return_tensors="pt") for text in texts)
    with torch.no_grad():
        return np.array([float(model(**pair).logits[0, 0].sigmoid()) for pair in pairs])


def reference_choice(model: Any, tokenizer: Any, query: str, texts: list[str]) -> "Array":
    """The chance of the second of two classes or, for a language model, of "yes" against "no"."""
    chances = []
    for text in texts:
        with torch.no_grad():
            logits = model(**tokenizer(query, text, return_tensors="pt")).logits[0]
        if logits.ndim == 2:
            logits = logits[-1, tokenizer.convert_tokens_to_ids(["no", "yes"])]
        chances.append(float(logits.softmax(0)[1]))
    return np.array(chances)


def encode_as_saved(
    model: Any, tokenizer: Any, texts: list[str], query: str | None, options: Options
) -> "Array":
    """As sentence-transformers does: cut to length, then pooled or, with a query, scored."""
    values, cut = [], {"truncation": True, "max_length": options["max_length"]}
    for text in texts:
        parts = [text] if query is None else [query, text]
        with torch.no_grad():
            output = model(**tokenizer(*parts, return_tensors="pt", **cut))[0][0].float()
        values.append(_pooled(output, options) if query is None else output[0].sigmoid())
    return np.asarray(torch.stack(values))


def _pooled(states: Any, options: Options) -> Any:
    vector = {"CLS": states[0], "MEAN": states.mean(0), "LAST_TOKEN": states[-1]}[
        options["pooling"]
    ]
    return vector / vector.norm() if options["normalize"] else vector


# GenAI


def load_embedder(folder: str, device: str, properties: Options) -> Any:
    pooling = getattr(genai.TextEmbeddingPipeline.PoolingType, properties.pop("pooling", "CLS"))
    return genai.TextEmbeddingPipeline(folder, device, pooling_type=pooling, **properties)


def load_any_embedder(folder: str, device: str, properties: Options) -> Any:
    pooling = getattr(genai.TextEmbeddingPipeline.PoolingType, properties.pop("pooling"))
    return genai.EmbeddingPipeline(folder, device, pooling_type=pooling, **properties)


def load_reranker(folder: str, device: str, properties: Options) -> Any:
    return genai.TextRerankPipeline(folder, device, **properties)


def embed(pipe: Any, texts: list[str]) -> "Array":
    return np.array(pipe.embed_documents(texts), np.float32)


def embed_any(pipe: Any, texts: list[str], options: Options) -> "Array":
    return np.array(pipe.embed(texts, **options).embeddings.data)


def rerank(pipe: Any, query: str, texts: list[str]) -> list[list[float]]:
    return [[index, relevance] for index, relevance in pipe.rerank(query, texts)]
