"""Makes a list of calls on one GenAI pipeline. `pipelines.sequences.Move` describes each."""

import time
from typing import TYPE_CHECKING, Any

from genai_compat.stages.rows import RowData
from genai_compat.stages.workers.genai_adapter import Options, configured

if TYPE_CHECKING:
    import openvino
    import openvino_genai as genai


def play(pipe: Any, moves: list[Options], media: dict[str, Any]) -> list[list[RowData]]:
    """The rows of each move. A move that is to fail has the one row "raised" if it does."""
    answers: list[list[RowData]] = []
    for move in moves:
        try:
            answers.append(_make(pipe, move, [media[name] for name in move["media"]]))
        except RuntimeError as error:
            if not move["raises"]:
                raise RuntimeError(f"At {move['label']}: {error}") from error
            answers.append([{"text": "raised"}])
    return answers


def _make(pipe: Any, move: Options, media: list[Any]) -> list[RowData]:
    if move["entry"] == "start_chat":
        pipe.start_chat(*move["prompts"])
        return []
    if move["entry"] == "finish_chat":
        pipe.finish_chat()
        return []
    original, options = pipe.get_generation_config(), dict(move["options"])
    if "adapters" in options:
        options["adapters"] = _adapters(original.adapters, options["adapters"])
    arguments = _media(pipe, move["entry"], media)
    if move["streamer"]:
        arguments["streamer"] = _streamer(move["streamer"])
    config = configured(pipe.get_generation_config(), options)
    if move["options_as"] == "default":
        pipe.set_generation_config(config)
    else:
        arguments |= options if move["options_as"] == "keywords" else {"generation_config": config}
    result = pipe.generate(_inputs(pipe, move, media), **arguments)
    if move["options_as"] == "default":
        pipe.set_generation_config(original)
    return _rows(pipe, result, has_scores=bool(options.get("logprobs")))


def _inputs(pipe: Any, move: Options, media: list[Any]) -> Any:
    prompts = list(move["prompts"])
    match move["entry"]:
        case "list":
            return prompts
        case "tensor":
            return pipe.get_tokenizer().encode(prompts[0]).input_ids
        case "tokenized":
            return pipe.get_tokenizer().encode(prompts)
        case "history":
            return genai.ChatHistory([{"role": "user", "content": prompts[0]}])
        case "audio":
            return media[0].tolist()
    return prompts[0]


def _media(pipe: Any, entry: str, media: list[Any]) -> Options:
    if not (media and isinstance(pipe, genai.VLMPipeline)):
        return {}
    tensors = [openvino.Tensor(each[None]) for each in media]
    return {"image": tensors[0]} if entry == "image" else {"images": tensors}


def _adapters(loaded: Any, alphas: dict[str, float]) -> Any:
    """The file "" stands for the adapter that the pipeline was loaded with."""
    config = genai.AdapterConfig()
    for file, alpha in alphas.items():
        config.add(genai.Adapter(file) if file else loaded.get_adapters()[0], alpha)
    return config


def _streamer(reply: str) -> Any:
    if reply != "raise":
        return lambda _chunk: getattr(genai.StreamingStatus, reply)

    # GenAI only logs what a plain function raises, and goes on.
    class Failing(genai.StreamerBase):  # type: ignore[misc]  # GenAI is untyped outside a cell.
        def write(self, _token: object) -> None:
            # GenAI does not wait for the inference that it has begun, so the next call would race.
            time.sleep(0.05)
            raise RuntimeError("the streamer failed")

        def end(self) -> None:
            pass

    return Failing()


def _rows(pipe: Any, result: Any, *, has_scores: bool) -> list[RowData]:
    if isinstance(result, str):
        return [{"text": result}]
    texts = result.texts if hasattr(result, "texts") else pipe.get_tokenizer().decode(result.tokens)
    scores = result.scores if has_scores else [None] * len(texts)
    return [{"text": text, "score": score} for text, score in zip(texts, scores, strict=True)]
