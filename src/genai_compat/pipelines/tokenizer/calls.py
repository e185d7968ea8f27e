"""A tokenizer's three witnesses: its tokenizer.json, transformers and GenAI."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.genai_adapter import Options, encode_options

if TYPE_CHECKING:
    import jinja2
    import numpy as np
    import openvino
    import openvino_genai as genai
    import sentencepiece
    import tokenizers

Cases = dict[str, Any]
"""Inputs by name."""
RAISES = "raises "
"""Begins the answer to a case on which a library raised."""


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


def file_encode_each(tokenizer: Any, texts: Cases) -> dict[str, list[int]]:
    return {name: tokenizer.encode(text).ids for name, text in texts.items()}


def sentencepiece_decode_each(folder: str, rows: Cases) -> dict[str, str]:
    processor = sentencepiece.SentencePieceProcessor(f"{folder}/spiece.model")
    return {name: processor.decode(row) for name, row in rows.items()}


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

    try:
        given = {"tools": tools} if tools else {}
        return reference_render(tokenizer, messages, given | {"add_generation_prompt": True})
    except (jinja2.TemplateError, TypeError):
        return None


def reference_encode_each(tokenizer: Any, texts: Cases) -> dict[str, list[int]]:
    return {name: tokenizer(text)["input_ids"] for name, text in texts.items()}


def reference_tensors(tokenizer: Any, inputs: list[Any], options: Options) -> Cases:
    """What GenAI's `encode(*inputs, **options)` is to return."""
    columns = [[each] if isinstance(each, str) else each for each in inputs]
    rows = max(map(len, columns))
    usual_side = tokenizer.padding_side
    tokenizer.padding_side = options.get("padding_side", usual_side)
    batch = tokenizer(
        *(column * (rows // len(column)) for column in columns),
        add_special_tokens=options.get("add_special_tokens", True),
        padding="max_length" if options.get("pad_to_max_length") else True,
        truncation=options.get("truncation", "max_length" in options),
        max_length=options.get("max_length"),
    )
    tokenizer.padding_side = usual_side
    return {name: batch[name] for name in ("input_ids", "attention_mask")}


def reference_special_tokens(tokenizer: Any) -> Cases:
    names = [f"{role}_token{suffix}" for role in ("bos", "eos", "pad") for suffix in ("", "_id")]
    return {name: getattr(tokenizer, name) for name in names}


def reference_render_each(tokenizer: Any, template: str, chats: Cases) -> dict[str, str]:
    answers = {}
    for name, chat in chats.items():
        options = {"chat_template": template or None, **chat, **chat.get("extra_context", {})}
        options.pop("extra_context", None)
        try:
            answers[name] = tokenizer.apply_chat_template(
                options.pop("history"), tokenize=False, **options
            )
        except jinja2.TemplateSyntaxError:
            raise
        # A template refuses by `raise_exception`, or trips over a value that it does not expect.
        except (jinja2.TemplateError, TypeError):
            answers[name] = RAISES
    return answers


# Both


def decode_each(tokenizer: Any, rows: Cases, skip_special_tokens: bool) -> dict[str, str]:
    return {name: decode(tokenizer, row, skip_special_tokens) for name, row in rows.items()}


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


def load_for_pairs(folder: str, device: str, properties: Options) -> Any:
    return genai.Tokenizer(folder, add_second_input=True)


def encode_each(tokenizer: Any, texts: Cases) -> dict[str, list[int]]:
    return {name: tokenizer.encode(text).input_ids.data[0].tolist() for name, text in texts.items()}


def tensors(tokenizer: Any, inputs: list[Any], options: Options) -> Cases:
    batch = tokenizer.encode(*inputs, **encode_options(options) | options)
    return {name: getattr(batch, name).data.tolist() for name in ("input_ids", "attention_mask")}


def decode_batch(
    tokenizer: Any, rows: list[list[int]], as_tensor: bool, options: Options
) -> list[str]:
    tokens = openvino.Tensor(np.array(rows, np.int64)) if as_tensor else rows
    return list(tokenizer.decode(tokens, **options))


def stream_each(
    tokenizer: Any, rows: Cases, step: int, after: list[int] | None, parameters: Options
) -> dict[str, str]:
    answers = {}
    for name, row in rows.items():
        chunks: list[str] = []
        streamer = genai.TextStreamer(tokenizer, chunks.append, *[parameters] * bool(parameters))
        for tokens in [after, row] if after else [row]:
            chunks.clear()
            for start in range(0, len(tokens), step):
                streamer.write(tokens[start] if step == 1 else tokens[start : start + step])
            streamer.end()
        answers[name] = "".join(chunks)
    return answers


def special_tokens(tokenizer: Any, names: list[str]) -> Cases:
    return {name: getattr(tokenizer, f"get_{name}")() for name in names}


def render_each(tokenizer: Any, template: str, chats: Cases) -> dict[str, str]:
    answers = {}
    for name, chat in chats.items():
        answers[name] = _or_error(tokenizer, chat | {"chat_template": template})
        # A template that does not parse fails every chat alike, and each try takes up to 0.15 s.
        if answers[name].startswith(f"{RAISES}Expected "):
            return dict.fromkeys(chats, answers[name]) | answers
    return answers


def render_beside(tokenizer: Any, folder: str, files: dict[str, str], chat: Options) -> str:
    """Renders with a copy of the export's graphs, beside which these files stand."""
    with TemporaryDirectory() as scratch:
        for graph in Path(folder).glob("openvino_*"):
            shutil.copy(graph, scratch)
        for name, text in files.items():
            Path(scratch, name).write_bytes(text.encode())
        return _or_error(genai.Tokenizer(scratch), chat)


def _or_error(tokenizer: Any, chat: Options) -> str:
    try:
        return str(tokenizer.apply_chat_template(**chat))
    except RuntimeError as error:
        # Only the cause: around it stand a line of GenAI's source, advice, and the template's text.
        cause = re.split(r"failed at .*\n|(?:Minja|Jinja2Cpp)'s error: ", str(error))[-1]
        return RAISES + re.split(r" at row |\n|: [\[{\"]", cause.strip())[0]


def argument_names(tokenizer: Any, method: str) -> list[str]:
    """Of all the method's overloads. pybind11 gives signatures only as text."""
    signatures = re.findall(rf"{method}\((self: .*)\) ->", getattr(tokenizer, method).__doc__)
    return sorted(set(re.findall(r", (\w+): ", " ".join(signatures))))
