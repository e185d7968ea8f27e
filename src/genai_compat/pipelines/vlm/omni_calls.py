"""Models that also hear and speak, with transformers and with GenAI's `OmniPipeline`."""

from functools import partial
from typing import TYPE_CHECKING, Any
from unittest import mock

from genai_compat.pipelines.vlm.calls import TurnData, converse, media_of
from genai_compat.stages.rows import RowData
from genai_compat.stages.workers.genai_adapter import Options, native_properties, text_config

if TYPE_CHECKING:
    import numpy as np
    import openvino_genai as genai

_SOUND = "<|audio_start|><|audio_pad|><|audio_end|>"


# transformers


def think(
    model: Any,
    tokenizer: Any,
    processor: Any,
    turns: list[TurnData],
    arguments: Options,
    extras: Options,
) -> list[RowData]:
    """The written answers. optimum's model is the thinker itself."""
    sounds = [sound for turn in turns for sound in turn.get("sounds", ())]
    tagged = [
        turn | {"text": _SOUND * len(turn.get("sounds", ())) + turn["text"]} for turn in turns
    ]
    thinker, hearing = getattr(model, "thinker", model), partial(_hear, processor, sounds)
    return converse(thinker, tokenizer, hearing, tagged, arguments, extras)


def _hear(processor: Any, sounds: list[Any], text: list[str], **media: Any) -> Any:
    so_far = sounds[: text[0].count(_SOUND)]
    # Left alone, the processor enlarges every frame to 128 tokens, whatever its files say.
    frames = {"size": dict(processor.video_processor.size)}
    return processor(text=text, audio=so_far or None, videos_kwargs=frames, **media)


def speak(
    model: Any, tokenizer: Any, processor: Any, turn: TurnData, length: int, voice: Options
) -> Any:
    """The spoken answer, with the best code chosen at every step."""
    text = _SOUND * len(turn.get("sounds", ())) + turn["text"]
    content = [*[{"type": "image"}] * len(turn["images"]), {"type": "text", "text": text}]
    prompt = tokenizer.apply_chat_template(
        [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
    )
    media = {"images": turn["images"] or None, "return_tensors": "pt"}
    inputs = _hear(processor, turn.get("sounds", []), [prompt], **media)
    predictor = model.talker.code_predictor
    predict = predictor.generate

    # transformers has no option for this: it always samples all codes of a frame but the first.
    def predict_best(**arguments: Any) -> Any:
        return predict(**arguments | {"top_k": 1})

    with mock.patch.object(predictor, "generate", predict_best):
        _, wave = model.generate(
            **inputs,
            thinker_max_new_tokens=length,
            thinker_eos_token_id=tokenizer.eos_token_id,
            speaker=voice["speaker"],
            # Its last step only starts a frame, which it drops.
            talker_max_new_tokens=voice["max_new_tokens"] + 1,
            talker_top_k=1,
            talker_repetition_penalty=voice["talker_repetition_penalty"],
        )
    return wave.numpy().ravel()


# GenAI


def load(folder: str, device: str, properties: Options) -> Any:
    return genai.OmniPipeline(
        folder, device, **native_properties(properties, device, is_vision=True)
    )


def answer(
    pipe: Any, turn: TurnData, options: Options, voice: Options | None, as_history: bool
) -> tuple[RowData, Any]:
    """The written answer and, with a voice, the spoken one."""
    speech = genai.OmniTalkerSpeechConfig()
    speech.return_audio, speech.talker_top_k, speech.cp_top_k = voice is not None, 1, 1
    for name, value in (voice or {}).items():
        setattr(speech, name, value)
    history = genai.ChatHistory([{"role": "user", "content": turn["text"]}])
    result = pipe.generate(
        history if as_history else turn["text"],
        text_config=text_config(pipe.get_vlm().get_generation_config(), options),
        talker_speech_config=speech,
        **media_of(turn),
    )
    waves = [np.array(wave.data).ravel() for wave in result.speech_result.waveforms]
    return {"text": result.texts[0], "score": result.scores[0]}, np.concatenate([[], *waves])
