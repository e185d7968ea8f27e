"""Two witnesses of a tokenizer: transformers, and the model's own tokenizer.json."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import tokenizers

from .hf_adapter import open_checkpoint


def encode(source: dict[str, Any], texts: list[str], options: dict[str, Any]) -> dict[str, Any]:
    tokenizer = open_checkpoint(source).tokenizer
    padding: str | bool = "max_length" if options.get("pad_to_max_length") else len(texts) > 1
    # Before 4.45 the side is an attribute only.
    usual_side = tokenizer.padding_side
    tokenizer.padding_side = options.get("padding_side", usual_side)
    try:
        batch = tokenizer(
            texts,
            add_special_tokens=options.get("add_special_tokens", True),
            padding=padding,
            truncation="max_length" in options,
            max_length=options.get("max_length"),
        )
    finally:
        tokenizer.padding_side = usual_side
    return {"tokens": batch["input_ids"], "mask": batch["attention_mask"]}


def decode(source: dict[str, Any], tokens: list[int], skip_special_tokens: bool) -> str:
    tokenizer = open_checkpoint(source).tokenizer
    return str(tokenizer.decode(tokens, skip_special_tokens=skip_special_tokens))


def render_chat(source: dict[str, Any], messages: list[Any], options: dict[str, Any]) -> str:
    tokenizer = open_checkpoint(source).tokenizer
    return str(tokenizer.apply_chat_template(messages, tokenize=False, **options))


def encode_with_file(source: dict[str, Any], text: str) -> dict[str, Any]:
    encoding = _from_file(source["folder"]).encode(text)
    return {"tokens": [encoding.ids], "mask": [encoding.attention_mask]}


@lru_cache(maxsize=1)
def _from_file(folder: str) -> Any:
    tokenizer = tokenizers.Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
