"""Text generation with transformers and with GenAI."""

from typing import TYPE_CHECKING, Any

from genai_compat.stages.rows import RowData
from genai_compat.stages.workers.genai_adapter import (
    Options,
    native_properties,
    streamer,
    text_config,
    without,
)
from genai_compat.stages.workers.hf_adapter import rope_restored
from genai_compat.stages.workers.hf_text import generate

if TYPE_CHECKING:
    import numpy as np
    import openvino
    import openvino_genai as genai
    import torch

Message = dict[str, Any]


# transformers


def complete(
    model: Any, tokenizer: Any, prompts: list[str], arguments: Options, extras: Options
) -> list[RowData]:
    """Each prompt on its own, so that no padding touches the reference."""
    rows = []
    for prompt in prompts:
        if extras.get("apply_chat_template"):
            inputs = _chat_inputs(tokenizer, [{"role": "user", "content": prompt}], [])
        else:
            inputs = tokenizer(prompt, return_tensors="pt", return_token_type_ids=False)
        rows += generate(model, tokenizer, inputs, arguments, extras)
    return rows


def complete_ids(
    model: Any, tokenizer: Any, prompt: list[int], arguments: Options, extras: Options
) -> list[RowData]:
    ids = torch.tensor([prompt])
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    if getattr(model.generation_config, "stop_strings", None):
        inputs["tokenizer"] = tokenizer
    with rope_restored(model):
        return generate(model, tokenizer, inputs, arguments, extras)


def converse(
    model: Any,
    tokenizer: Any,
    rounds: list[list[Message]],
    tools: list[Any],
    arguments: Options,
    extras: Options,
) -> list[RowData]:
    messages, rows = [], []
    for added in rounds:
        messages += added
        rows += generate(
            model, tokenizer, _chat_inputs(tokenizer, messages, tools), arguments, extras
        )
        messages.append({"role": "assistant", "content": rows[-1]["text"]})
    return rows


def next_token_logits(model: Any, tokenizer: Any, prompt: str) -> "np.typing.NDArray[np.float32]":
    inputs = tokenizer(prompt, return_tensors="pt", return_token_type_ids=False)
    with torch.no_grad():
        return np.asarray(model(**inputs).logits[0, -1])


def _chat_inputs(tokenizer: Any, messages: list[Message], tools: list[Any]) -> Any:
    text = tokenizer.apply_chat_template(
        messages, tools=tools or None, add_generation_prompt=True, tokenize=False
    )
    return tokenizer(
        text, add_special_tokens=False, return_tensors="pt", return_token_type_ids=False
    )


# GenAI


def load(folder: str, device: str, properties: Options) -> Any:
    return genai.LLMPipeline(folder, device, **native_properties(properties, device))


def load_batcher(folder: str, device: str, properties: Options) -> Any:
    properties = native_properties(properties, device)
    scheduler = properties.pop("scheduler_config")
    return genai.ContinuousBatchingPipeline(folder, scheduler, device, properties)


def complete_tokens(pipe: Any, prompts: list[str], options: Options) -> list[RowData]:
    """Generate from GenAI's own encoding of the prompts, which gives token ids back."""
    tokenizer = pipe.get_tokenizer()
    rows = _generate_tokens(pipe, tokenizer.encode(prompts), options)
    singles = [tokenizer.encode(prompt).input_ids.data[0].tolist() for prompt in prompts]
    per_prompt = max(1, len(rows) // len(prompts))
    for index, row in enumerate(rows):
        row["prompt_tokens"] = singles[min(index // per_prompt, len(prompts) - 1)]
        row["text"] = tokenizer.decode(row["tokens"]) if row["tokens"] else ""
    return rows


def continue_tokens(pipe: Any, tokens: list[int], options: Options) -> list[int]:
    ids = np.array([tokens], dtype=np.int64)
    inputs = genai.TokenizedInputs(openvino.Tensor(ids), openvino.Tensor(np.ones_like(ids)))
    return _generate_tokens(pipe, inputs, options)[0]["tokens"]


def complete_given(
    pipe: Any, prompt: list[int], dropped: list[str], options: Options
) -> list[RowData]:
    config = text_config(without(pipe.get_generation_config(), dropped), options)
    result = pipe.generate(openvino.Tensor(np.array([prompt], dtype=np.int64)), config)
    decode = pipe.get_tokenizer().decode
    return [
        {"prompt_tokens": prompt, "tokens": ids, "score": score, "text": decode(ids) if ids else ""}
        for ids, score in zip(result.tokens, result.scores, strict=True)
    ]


def answer(pipe: Any, prompt: str, options: Options) -> list[RowData]:
    """The call that a user writes, with no config object."""
    return [{"text": text} for text in pipe.generate([prompt], **options).texts]


def complete_strings(pipe: Any, prompts: list[str], options: Options) -> list[RowData]:
    result = pipe.generate(prompts, text_config(pipe.get_generation_config(), options))
    return [
        {"text": text, "score": score}
        for text, score in zip(result.texts, result.scores, strict=True)
    ]


def stream(pipe: Any, prompt: str, options: Options, cancel_after: int | None) -> list[RowData]:
    chunks: list[str] = []
    config = text_config(pipe.get_generation_config(), options)
    result = pipe.generate([prompt], config, streamer(chunks, cancel_after))
    return [{"text": result.texts[0], "score": result.scores[0], "chunks": chunks}]


def chat(pipe: Any, system: str, turns: list[str], options: Options) -> list[RowData]:
    config = text_config(pipe.get_generation_config(), options)
    pipe.start_chat(system)
    rows: list[RowData] = [{"text": str(pipe.generate(turn, config))} for turn in turns]
    pipe.finish_chat()
    return rows


def chat_with_history(
    pipe: Any, rounds: list[list[Message]], tools: list[Any], options: Options
) -> list[RowData]:
    config = text_config(pipe.get_generation_config(), options)
    history = genai.ChatHistory()
    if tools:
        history.set_tools(tools)
    rows: list[RowData] = []
    for added in rounds:
        for message in added:
            history.append(message)
        result = pipe.generate(history, config)
        rows.append({"text": result.texts[0], "score": result.scores[0]})
        history.append({"role": "assistant", "content": result.texts[0]})
    # With stateful attention a history begins a chat, which would go on into the next test.
    pipe.finish_chat()
    return rows


def spell(pipe: Any, token: int) -> str:
    return str(pipe.get_tokenizer().decode([token], skip_special_tokens=False))


def _generate_tokens(pipe: Any, inputs: Any, options: Options) -> list[RowData]:
    if not isinstance(pipe, genai.ContinuousBatchingPipeline):
        result = pipe.generate(inputs, text_config(pipe.get_generation_config(), options))
        passes = len(result.perf_metrics.raw_metrics.m_batch_sizes)
        sequences = zip(result.tokens, result.scores, strict=True)
        return [{"tokens": tokens, "score": score, "passes": passes} for tokens, score in sequences]
    padded = zip(inputs.input_ids.data, inputs.attention_mask.data, strict=True)
    prompts = [openvino.Tensor(ids[mask == 1][None]) for ids, mask in padded]
    results = pipe.generate(prompts, [text_config(pipe.get_config(), options)] * len(prompts))
    return [
        {"tokens": tokens, "score": score}
        for result in results
        for tokens, score in zip(result.m_generation_ids, result.m_scores, strict=True)
    ]
