"""Sentence embeddings for judging answers, with neither torch nor the GenAI under test."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    import openvino
    import tokenizers

_LONGEST = 256


def embed(judge: tuple[Any, Any], texts: list[str]) -> list[list[float]]:
    tokenizer, model = judge
    vectors = []
    for text in texts:
        ids = np.array([tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = model(inputs)[0][0].mean(0)
        vectors.append((vector / np.linalg.norm(vector)).tolist())
    return vectors


def load(folder: str) -> tuple[Any, Any]:
    tokenizer = tokenizers.Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_LONGEST)
    path = Path(folder, "openvino_model.xml")
    return tokenizer, openvino.compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
