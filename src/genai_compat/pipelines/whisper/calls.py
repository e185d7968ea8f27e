"""Transcription with transformers and with GenAI."""

from typing import TYPE_CHECKING, Any

from genai_compat.stages.rows import RowData, SegmentData
from genai_compat.stages.workers.genai_adapter import Options, configured, streamer
from genai_compat.stages.workers.hf_adapter import own_whisper_prompt, whisper_segments
from genai_compat.stages.workers.hf_trace import ScoreSpy, trace

if TYPE_CHECKING:
    import openvino_genai as genai
    import transformers

_SAMPLE_RATE = 16_000
_WINDOW = 30 * _SAMPLE_RATE


# transformers


def recognize(
    model: Any, tokenizer: Any, extractor: Any, audio: Any, options: Options
) -> list[RowData]:
    # As in transformers 5, the checkpoint's own prompt counts where the caller names neither.
    own = own_whisper_prompt(model)
    options = options if options.keys() & {"language", "task"} else own | options
    is_long = len(audio) > _WINDOW
    whole = {"truncation": False, "padding": "longest", "return_attention_mask": True}
    inputs = extractor(
        audio, sampling_rate=_SAMPLE_RATE, return_tensors="pt", **(whole if is_long else {})
    )
    arguments, spy = dict(options), ScoreSpy()
    if options.get("num_beams", 1) == 1:
        arguments["logits_processor"] = transformers.LogitsProcessorList([spy])
    if "initial_prompt" in options:
        text = arguments.pop("initial_prompt")
        arguments["prompt_ids"] = tokenizer.get_prompt_ids(text, return_tensors="pt")
    # Long audio is cut at timestamps, whether or not the caller wants to see them.
    if is_long or options.get("return_timestamps"):
        arguments |= {"return_timestamps": True, "return_segments": True}
        tokens, segments = whisper_segments(model.generate(**inputs, **arguments), tokenizer)
    else:
        tokens, segments = model.generate(**inputs, **arguments)[0].tolist(), []
    start = model.generation_config.decoder_start_token_id
    before = tokens[: tokens.index(start)] if start in tokens else []
    # Some releases repeat the prompt. But a model can also say the start token itself.
    if "prompt_ids" in arguments and before == arguments["prompt_ids"].tolist()[-len(before) :]:
        tokens = tokens[len(before) :]
    # Releases differ in which control tokens they return. All of those follow the end token.
    words = [token for token in tokens if token < tokenizer.eos_token_id]
    return [
        {
            "tokens": words,
            "text": tokenizer.decode(words, skip_special_tokens=True),
            "steps": trace(tokenizer, words, spy.steps),
            "segments": segments if options.get("return_timestamps") else [],
        }
    ]


# GenAI


def load(folder: str, device: str, properties: Options) -> Any:
    return genai.WhisperPipeline(folder, device, **properties)


def load_asr(folder: str, device: str, properties: Options) -> Any:
    return genai.ASRPipeline(folder, device, **properties)


def transcribe(pipe: Any, audio: Any, options: Options) -> list[RowData]:
    result = pipe.generate(audio.tolist(), configured(pipe.get_generation_config(), options))
    return [{"text": result.texts[0], "segments": _segments(result)}]


def stream(pipe: Any, audio: Any, options: Options) -> list[RowData]:
    chunks: list[str] = []
    config = configured(pipe.get_generation_config(), options)
    result = pipe.generate(audio.tolist(), config, streamer(chunks, None))
    return [{"text": result.texts[0], "segments": _segments(result), "chunks": chunks}]


def _segments(result: Any) -> list[SegmentData]:
    chunks = result.chunks or ()
    if hasattr(result, "languages"):
        # `ASRPipeline` has a list for each text.
        chunks = chunks[0] if chunks else ()
    return [{"start": chunk.start_ts, "end": chunk.end_ts, "text": chunk.text} for chunk in chunks]
