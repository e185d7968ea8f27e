"""GenAI's tokenizer."""

from typing import Any

from .genai_adapter import current, encode_options


def encode(texts: list[str], options: dict[str, Any]) -> dict[str, Any]:
    with current() as tokenizer:
        batch = tokenizer.encode(texts if len(texts) > 1 else texts[0], **encode_options(options))
        return {"tokens": batch.input_ids.data.tolist(), "mask": batch.attention_mask.data.tolist()}


def decode(tokens: list[int], skip_special_tokens: bool) -> str:
    with current() as tokenizer:
        return str(tokenizer.decode(tokens, skip_special_tokens=skip_special_tokens))


def render_chat(messages: list[Any], options: dict[str, Any]) -> str:
    with current() as tokenizer:
        return str(tokenizer.apply_chat_template(messages, **options))
