"""Writing a tokenizer that has no model, and converting it with openvino-tokenizers alone."""

import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.hf_adapter import load_tokenizer

if TYPE_CHECKING:
    import openvino
    import sentencepiece
    from google.protobuf.json_format import ParseDict
    from openvino.exceptions import OVTypeError
    from openvino_tokenizers import convert_tokenizer
    from sentencepiece import sentencepiece_model_pb2

REFUSAL = "refusal.txt"
"""Holds the converter's error, in a folder that has no converted tokenizer."""


def write(output: str, files: dict[str, Any]) -> None:
    for name, content in files.items():
        if name.endswith(".model"):
            data = _sentencepiece_model(content)
        else:
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
        Path(output, name).write_bytes(data)


def _sentencepiece_model(fields: dict[str, Any]) -> bytes:
    # In sentencepiece 0.2.1 only the trainer gives the compiled table of a normalization rule.
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a"]),
        model_writer=trained,
        model_type="char",
        normalization_rule_name=fields["normalizer_spec"]["name"],
        minloglevel=2,
    )
    normalizer = sentencepiece_model_pb2.ModelProto.FromString(trained.getvalue()).normalizer_spec
    model = sentencepiece_model_pb2.ModelProto(normalizer_spec=normalizer)
    return bytes(ParseDict(fields, model).SerializeToString())


def convert(output: str, folder: str) -> None:
    """It needs no optimum-intel, so it works in a cell with any release of the converter."""
    tokenizer = load_tokenizer(folder, trust_remote_code=False)
    tokenizer.save_pretrained(output)
    try:
        encoder, decoder = convert_tokenizer(tokenizer, with_detokenizer=True)
    except (RuntimeError, ValueError, OVTypeError) as error:
        # Stored like an export, or each run would import torch only to be refused again.
        Path(output, REFUSAL).write_text(f"{type(error).__name__}: {error}", encoding="utf-8")
        return
    openvino.save_model(encoder, f"{output}/openvino_tokenizer.xml")
    openvino.save_model(decoder, f"{output}/openvino_detokenizer.xml")
