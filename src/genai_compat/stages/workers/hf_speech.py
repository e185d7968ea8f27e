"""Reference transcription with Whisper."""

from typing import Any

from .hf_adapter import drop_legacy_whisper_prompt, load, whisper_segments
from .hf_trace import ScoreSpy, decode, trace

_SAMPLE_RATE = 16_000
_WINDOW = 30 * _SAMPLE_RATE


def transcribe(source: dict[str, Any], audio: Any, options: dict[str, Any]) -> list[Any]:
    checkpoint, model = load(source)
    tokenizer = checkpoint.tokenizer
    drop_legacy_whisper_prompt(model)
    is_long = len(audio) > _WINDOW
    whole = {"truncation": False, "padding": "longest", "return_attention_mask": True}
    inputs = checkpoint.feature_extractor(
        audio, sampling_rate=_SAMPLE_RATE, return_tensors="pt", **(whole if is_long else {})
    )
    arguments = dict(options)
    spy = ScoreSpy() if options.get("num_beams", 1) == 1 else None
    if spy:
        arguments["logits_processor"] = spy.as_argument()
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
    tokens = tokens[tokens.index(start) :] if start in tokens else tokens
    # Releases differ in which control tokens they return. All of those follow the end token.
    words = [token for token in tokens if token < tokenizer.eos_token_id]
    return [
        {
            "tokens": words,
            "text": decode(tokenizer, words),
            "steps": trace(tokenizer, words, spy),
            "segments": segments if options.get("return_timestamps") else [],
        }
    ]
