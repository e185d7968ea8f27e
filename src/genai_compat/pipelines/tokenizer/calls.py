"""A tokenizer's three witnesses: its tokenizer.json, transformers and GenAI."""

from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.genai_adapter import Options, encode_options

if TYPE_CHECKING:
    import openvino_genai as genai
    import tokenizers


# tokenizer.json


def load_file(folder: str) -> Any:
    tokenizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def file_encode(tokenizer: Any, text: str) -> list[list[int]]:
    encoding = tokenizer.encode(text)
    return [encoding.ids, encoding.attention_mask]


def file_encode_bare(tokenizer: Any, text: str) -> list[int]:
    return list(tokenizer.encode(text, add_special_tokens=False).ids)


# transformers


def reference_encode(tokenizer: Any, texts: list[str], options: Options) -> list[list[int]]:
    """The rows of token ids, and then the rows of the attention mask."""
    padding: str | bool = "max_length" if options.get("pad_to_max_length") else len(texts) > 1
    # Before 4.45 the side is an attribute only.
    usual_side = tokenizer.padding_side
    tokenizer.padding_side = options.get("padding_side", usual_side)
    batch = tokenizer(
        texts,
        add_special_tokens=options.get("add_special_tokens", True),
        padding=padding,
        truncation="max_length" in options,
        max_length=options.get("max_length"),
    )
    tokenizer.padding_side = usual_side
    return [*batch["input_ids"], *batch["attention_mask"]]


def reference_render(tokenizer: Any, messages: list[Any], options: Options) -> str:
    return str(tokenizer.apply_chat_template(messages, tokenize=False, **options))


def render_today(tokenizer: Any, messages: list[Any], tools: list[Any], day: str) -> str | None:
    """None where the template refuses the conversation. `day` only goes into the key."""
    import jinja2

    try:
        given = {"tools": tools} if tools else {}
        return reference_render(tokenizer, messages, given | {"add_generation_prompt": True})
    except (jinja2.TemplateError, TypeError):
        return None


# Both


def decode(tokenizer: Any, tokens: list[int], skip_special_tokens: bool) -> str:
    return str(tokenizer.decode(tokens, skip_special_tokens=skip_special_tokens))


# GenAI


def load(folder: str, device: str, properties: Options) -> Any:
    return genai.Tokenizer(folder)


def encode(tokenizer: Any, texts: list[str], options: Options) -> list[list[int]]:
    batch = tokenizer.encode(texts if len(texts) > 1 else texts[0], **encode_options(options))
    return [*batch.input_ids.data.tolist(), *batch.attention_mask.data.tolist()]


def render(tokenizer: Any, messages: list[Any], options: Options) -> str:
    return str(tokenizer.apply_chat_template(messages, **options))
