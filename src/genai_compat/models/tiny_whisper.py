"""A tiny Whisper, which hears its audio but answers with random characters."""

from genai_compat.models.recipe import Recipe, Tiny
from genai_compat.models.vocabulary import Vocabulary

_END = "<|endoftext|>"
_LANGUAGES = ("<|en|>", "<|zh|>", "<|de|>")
# Whisper finds its control tokens by their distance from each other, so the order is its own.
_CONTROL = ("translate", "transcribe", "startoflm", "startofprev", "nospeech", "notimestamps")
_VOCABULARY = Vocabulary(
    _END, "<|startoftranscript|>", *_LANGUAGES, *(f"<|{name}|>" for name in _CONTROL)
)
_IDS = _VOCABULARY.ids
_TOKEN_IDS = {
    "bos_token_id": _IDS[_END],
    "eos_token_id": _IDS[_END],
    "pad_token_id": _IDS[_END],
    "decoder_start_token_id": _IDS["<|startoftranscript|>"],
}
_SHAPE = {"layers": 2, "attention_heads": 4, "ffn_dim": 96}
_FILES = {
    "config.json": {
        "model_type": "whisper",
        "vocab_size": len(_VOCABULARY),
        "d_model": 64,
        "begin_suppress_tokens": None,
        **{
            f"{side}_{name}": size
            for side in ("encoder", "decoder")
            for name, size in _SHAPE.items()
        },
        **_TOKEN_IDS,
    },
    "generation_config.json": {
        "is_multilingual": True,
        "lang_to_id": {token: _IDS[token] for token in _LANGUAGES},
        "task_to_id": {task: _IDS[f"<|{task}|>"] for task in ("transcribe", "translate")},
        "no_timestamps_token_id": _IDS["<|notimestamps|>"],
        "prev_sot_token_id": _IDS["<|startofprev|>"],
        "suppress_tokens": _VOCABULARY.special_ids(),
        "begin_suppress_tokens": [_IDS["Ġ"]],
        "max_length": 448,
        **_TOKEN_IDS,
    },
    "preprocessor_config.json": {
        "feature_extractor_type": "WhisperFeatureExtractor",
        "processor_class": "WhisperProcessor",
        "feature_size": 80,
        "sampling_rate": 16000,
        "hop_length": 160,
        "chunk_length": 30,
        "n_fft": 400,
    },
    **_VOCABULARY.files(
        tokenizer_class="WhisperTokenizer", bos_token=_END, eos_token=_END, pad_token=_END
    ),
}

WHISPER_RANDOM = Recipe("whisper-random", "whisper", Tiny(_FILES, _VOCABULARY.quiet_specials()))
