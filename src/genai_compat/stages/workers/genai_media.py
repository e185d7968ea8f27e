"""Conversations about pictures, and transcription, with GenAI."""

from typing import Any

import openvino

from .genai_adapter import TEMPLATES_A_LONE_TURN, current, speech_config, streamer, vision_config


def chat(turns: list[dict[str, Any]], options: dict[str, Any]) -> list[Any]:
    with current() as pipeline:
        config = vision_config(pipeline.get_generation_config(), options)
        if len(turns) == 1 and TEMPLATES_A_LONE_TURN:
            return [_answer(pipeline, turns[0], config)]
        pipeline.start_chat()
        rows = [_answer(pipeline, turn, config) for turn in turns]
        pipeline.finish_chat()
        return rows


def _answer(pipeline: Any, turn: dict[str, Any], config: Any) -> dict[str, Any]:
    media = {
        "images": [openvino.Tensor(image[None]) for image in turn["images"]],
        "videos": [openvino.Tensor(video) for video in turn["videos"]],
    }
    given = {name: tensors for name, tensors in media.items() if tensors}
    return {"text": pipeline.generate(turn["text"], generation_config=config, **given).texts[0]}


def transcribe(audio: Any, options: dict[str, Any]) -> list[Any]:
    return [_transcript(audio, options)]


def stream_transcript(audio: Any, options: dict[str, Any]) -> list[Any]:
    chunks: list[str] = []
    return [_transcript(audio, options, streamer(chunks, None)) | {"chunks": chunks}]


def _transcript(audio: Any, options: dict[str, Any], *listener: Any) -> dict[str, Any]:
    with current() as pipeline:
        config = speech_config(pipeline.get_generation_config(), options)
        result = pipeline.generate(audio.tolist(), config, *listener)
    segments = [
        {"start": chunk.start_ts, "end": chunk.end_ts, "text": chunk.text}
        for chunk in result.chunks or ()
    ]
    return {"text": result.texts[0], "segments": segments}
