"""What GenAI answers to a case."""

import re
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypedDict

from genai_compat.stages.rows import RowData
from genai_compat.stages.workers.genai_adapter import Options, streamer, text_config

if TYPE_CHECKING:
    import openvino
    import openvino_genai as genai


class Reply(TypedDict):
    rows: list[RowData]
    refusal: str


def reply(
    pipe: Any, inputs: Options, entry: str, keywords: bool, options: Options, caught: str | None
) -> Reply:
    """`inputs` are `prompts` and perhaps `images`, or else `audio`.

    An error that matches the expression `caught` is returned. Any other costs the pipeline.
    """
    chunks: list[str] = []
    try:
        extras = {"streamer": streamer(chunks, None)} if entry == "stream" else {}
        rows = _rows(pipe, inputs, entry, _settings(pipe, options, keywords) | extras)
    except Exception as error:
        refusal = f"{type(error).__name__}: {error}"
        if caught is None or not re.search(caught, refusal):
            raise
        return {"rows": [], "refusal": refusal}
    return {"rows": [row | {"chunks": chunks} for row in rows], "refusal": ""}


def _settings(pipe: Any, options: Options, keywords: bool) -> Options:
    """The keyword arguments of `generate`."""
    is_batcher = isinstance(pipe, genai.ContinuousBatchingPipeline)
    config = pipe.get_config() if is_batcher else pipe.get_generation_config()
    if not keywords:
        if "eos_token_id" in options:
            config.set_eos_token_id(options["eos_token_id"])
        return {"generation_config": text_config(config, options)}
    native = vars(text_config(SimpleNamespace(stop_token_ids=config.stop_token_ids), options))
    native = {name: value for name, value in native.items() if name in options}
    if is_batcher:
        config.update_generation_config(**native)
        return {"generation_config": config}
    return native


def _rows(pipe: Any, inputs: Options, entry: str, settings: Options) -> list[RowData]:
    if "audio" in inputs:
        return _texts(pipe.generate(inputs["audio"].tolist(), **settings))
    prompts = inputs["prompts"]
    if "images" in inputs:
        images = [openvino.Tensor(image[None]) for image in inputs["images"]]
        return _texts(
            pipe.generate(prompts[0], **({"images": images} if images else {}), **settings)
        )
    if isinstance(pipe, genai.ContinuousBatchingPipeline):
        return _batched(pipe, prompts, entry, settings)
    if entry != "tokens":
        return _texts(pipe.generate(prompts, **settings))
    result = pipe.generate(pipe.get_tokenizer().encode(prompts), **settings)
    return _spelled(pipe, result.tokens, result.scores)


def _batched(pipe: Any, prompts: list[str], entry: str, settings: Options) -> list[RowData]:
    configs = [settings.pop("generation_config")] * len(prompts)
    if entry == "tokens":
        prompts = [pipe.get_tokenizer().encode(prompt).input_ids for prompt in prompts]
    results = pipe.generate(prompts, configs, **settings)
    # This class tells by a status, and not by an error, that a request has not fitted the cache.
    if any(getattr(each, "m_status", None) == genai.GenerationStatus.IGNORED for each in results):
        raise RuntimeError("The status of a request is IGNORED")
    answers = [answer for result in results for answer in result.m_generation_ids]
    scores = [score for result in results for score in result.m_scores]
    if entry == "tokens":
        return _spelled(pipe, answers, scores)
    return _texts(SimpleNamespace(texts=answers, scores=scores))


def _texts(result: Any) -> list[RowData]:
    pairs = zip(result.texts, result.scores, strict=True)
    return [{"text": text, "score": score} for text, score in pairs]


def _spelled(pipe: Any, answers: list[list[int]], scores: list[float]) -> list[RowData]:
    decode = pipe.get_tokenizer().decode
    return [
        {"tokens": tokens, "text": decode(tokens) if tokens else "", "score": score}
        for tokens, score in zip(answers, scores, strict=True)
    ]
