"""Conversations about pictures and videos, with transformers and with GenAI."""

from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from genai_compat.stages.rows import RowData
from genai_compat.stages.workers.genai_adapter import (
    Options,
    native_properties,
    templates_a_lone_turn,
    text_config,
)
from genai_compat.stages.workers.hf_adapter import set_frame_rate
from genai_compat.stages.workers.hf_text import generate

if TYPE_CHECKING:
    import openvino
    import openvino_genai as genai
    from PIL import Image


class TurnData(TypedDict):
    text: str
    images: list[Any]
    videos: list[Any]
    sounds: NotRequired[list[Any]]


# transformers


def converse(
    model: Any,
    tokenizer: Any,
    processor: Any,
    turns: list[TurnData],
    arguments: Options,
    extras: Options,
) -> list[RowData]:
    template = getattr(processor, "chat_template", None)
    messages: list[dict[str, Any]] = []
    media: dict[str, list[Any]] = {"images": [], "videos": []}
    rows = []
    for turn in turns:
        media["images"] += map(Image.fromarray, turn["images"])
        media["videos"] += turn["videos"]
        slots = [
            {"type": kind}
            for kind in ["video"] * len(turn["videos"]) + ["image"] * len(turn["images"])
        ]
        messages.append(
            {"role": "user", "content": [*slots, {"type": "text", "text": turn["text"]}]}
        )
        prompt = tokenizer.apply_chat_template(
            messages, chat_template=template, add_generation_prompt=True, tokenize=False
        )
        # The template has placed the special tokens; the processor would add a second BOS.
        if tokenizer.bos_token and tokenizer("")["input_ids"][:1] == [tokenizer.bos_token_id]:
            prompt = prompt.removeprefix(tokenizer.bos_token)
        given = {name: items for name, items in media.items() if items}
        inputs = processor(text=[prompt], **given, return_tensors="pt")
        set_frame_rate(inputs, processor)
        rows += generate(model, tokenizer, inputs, arguments, extras)
        messages.append(
            {"role": "assistant", "content": [{"type": "text", "text": rows[-1]["text"]}]}
        )
    return rows


# GenAI


def load(folder: str, device: str, properties: Options) -> Any:
    return genai.VLMPipeline(
        folder, device, **native_properties(properties, device, is_vision=True)
    )


def load_batcher(folder: str, device: str, properties: Options) -> Any:
    properties = native_properties(properties, device, is_vision=True)
    scheduler = properties.pop("scheduler_config")
    return genai.ContinuousBatchingPipeline(folder, scheduler, device, properties, {}, properties)


def chat(pipe: Any, turns: list[TurnData], options: Options) -> list[RowData]:
    options = {"apply_chat_template": templates_a_lone_turn()} | options
    config = text_config(pipe.get_generation_config(), options)
    if len(turns) == 1 and templates_a_lone_turn():
        return [_answer(pipe, turns[0], config)]
    pipe.start_chat()
    rows = [_answer(pipe, turn, config) for turn in turns]
    pipe.finish_chat()
    return rows


def _answer(pipe: Any, turn: TurnData, config: Any) -> RowData:
    result = pipe.generate(turn["text"], generation_config=config, **media_of(turn))
    return {"text": result.texts[0], "score": result.scores[0]}


def media_of(turn: TurnData) -> Options:
    media = {}
    if turn["images"]:
        media["images"] = [openvino.Tensor(image[None]) for image in turn["images"]]
    if turn["videos"]:
        media["videos"] = [openvino.Tensor(video) for video in turn["videos"]]
    if "sounds" in turn:
        media["audios"] = [openvino.Tensor(sound) for sound in turn["sounds"]]
    return media
