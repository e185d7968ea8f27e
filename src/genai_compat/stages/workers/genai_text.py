"""Text generation with GenAI."""

from typing import Any

import numpy as np
import openvino
import openvino_genai as genai

from .genai_adapter import current, streamer, text_config


def complete_tokens(prompts: list[str], options: dict[str, Any]) -> list[Any]:
    """Generate from GenAI's own encoding of the prompts, which gives token ids back."""
    with current() as pipeline:
        tokenizer = pipeline.get_tokenizer()
        singles = [tokenizer.encode(prompt).input_ids.data[0].tolist() for prompt in prompts]
        inputs = tokenizer.encode(prompts)
        sequences = _generate(pipeline, inputs, options)
        per_prompt = max(1, len(sequences) // len(prompts))
        return [
            {
                "prompt_tokens": singles[min(index // per_prompt, len(prompts) - 1)],
                "tokens": tokens,
                "text": tokenizer.decode(tokens) if tokens else "",
                "score": score,
            }
            for index, (tokens, score) in enumerate(sequences)
        ]


def continue_tokens(tokens: list[int], options: dict[str, Any]) -> list[int]:
    ids = np.array([tokens], dtype=np.int64)
    inputs = genai.TokenizedInputs(openvino.Tensor(ids), openvino.Tensor(np.ones_like(ids)))
    with current() as pipeline:
        return _generate(pipeline, inputs, options)[0][0]


def complete_strings(prompts: list[str], options: dict[str, Any]) -> list[Any]:
    with current() as pipeline:
        config = text_config(pipeline.get_generation_config(), options)
        return [{"text": text} for text in pipeline.generate(prompts, config).texts]


def stream(prompt: str, options: dict[str, Any], cancel_after: int | None) -> list[Any]:
    chunks: list[str] = []
    with current() as pipeline:
        config = text_config(pipeline.get_generation_config(), options)
        text = pipeline.generate([prompt], config, streamer(chunks, cancel_after)).texts[0]
    return [{"text": text, "chunks": chunks}]


def chat(system: str, turns: list[str], options: dict[str, Any]) -> list[Any]:
    with current() as pipeline:
        config = text_config(pipeline.get_generation_config(), options)
        pipeline.start_chat(system)
        rows = [{"text": str(pipeline.generate(turn, config))} for turn in turns]
        pipeline.finish_chat()
        return rows


def chat_with_history(system: str, turns: list[str], options: dict[str, Any]) -> list[Any]:
    history, rows = genai.ChatHistory(), []
    if system:
        history.append({"role": "system", "content": system})
    with current() as pipeline:
        config = text_config(pipeline.get_generation_config(), options)
        config.apply_chat_template = True
        for turn in turns:
            history.append({"role": "user", "content": turn})
            rows.append({"text": pipeline.generate(history, config).texts[0]})
            history.append({"role": "assistant", "content": rows[-1]["text"]})
    return rows


def spell(token: int) -> str:
    with current() as pipeline:
        return str(pipeline.get_tokenizer().decode([token], skip_special_tokens=False))


def _generate(pipeline: Any, inputs: Any, options: dict[str, Any]) -> list[tuple[list[int], float]]:
    if not isinstance(pipeline, genai.ContinuousBatchingPipeline):
        result = pipeline.generate(inputs, text_config(pipeline.get_generation_config(), options))
        return list(zip(result.tokens, result.scores, strict=True))
    padded = zip(inputs.input_ids.data, inputs.attention_mask.data, strict=True)
    rows = [openvino.Tensor(ids[mask == 1][None]) for ids, mask in padded]
    results = pipeline.generate(rows, [text_config(pipeline.get_config(), options)] * len(rows))
    return [
        sequence
        for result in results
        for sequence in zip(result.m_generation_ids, result.m_scores, strict=True)
    ]
