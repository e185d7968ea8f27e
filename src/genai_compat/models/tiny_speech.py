"""Tiny text-to-speech models."""

from typing import Any

from genai_compat.models.recipe import Limit, Recipe, Tiny

MOST_STEPS = 180
"""The decoder has no position beyond these."""
SAMPLE_RATE = 16000

_SPECIAL = {"<s>": "CONTROL", "<pad>": "CONTROL", "</s>": "CONTROL", "<unk>": "UNKNOWN"}
_PIECES = _SPECIAL | dict.fromkeys(["▁", *map(chr, range(33, 127)), "é"], "NORMAL")
_IDS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
_CONFIG = {
    "model_type": "speecht5",
    "architectures": ["SpeechT5ForTextToSpeech"],
    "vocab_size": len(_PIECES),
    "hidden_size": 32,
    **{f"{part}_layers": 2 for part in ("encoder", "decoder", "speech_decoder_postnet")},
    **{f"{part}_attention_heads": 2 for part in ("encoder", "decoder")},
    **{f"{part}_ffn_dim": 48 for part in ("encoder", "decoder")},
    **{f"speech_decoder_{part}_units": 16 for part in ("prenet", "postnet")},
    # The share that is kept. This is the largest f32 below 1, so no unit is ever dropped.
    "speech_decoder_prenet_dropout": 1 - 2**-24,
    "encoder_max_relative_position": 8,
    "max_text_positions": 128,
    "max_speech_positions": MOST_STEPS,
    "num_mel_bins": 80,
    "reduction_factor": 2,
    "speaker_embedding_dim": 512,
    **_IDS,
}
_VOCODER = {
    "model_type": "speecht5_hifigan",
    "sampling_rate": SAMPLE_RATE,
    "upsample_initial_channel": 16,
    "upsample_rates": [2, 2],
    "upsample_kernel_sizes": [4, 4],
    "resblock_kernel_sizes": [3],
    "resblock_dilation_sizes": [[1, 3]],
}
_TOKENIZER = {
    "pieces": [{"piece": piece, "score": 0, "type": kind} for piece, kind in _PIECES.items()],
    "trainer_spec": {"model_type": "CHAR", "bos_id": 0, "pad_id": 1, "eos_id": 2, "unk_id": 3},
    "normalizer_spec": {"name": "nmt_nfkc"},
}
_LIMITS = (
    Limit("openvino-genai>=2025.2", "Text2SpeechPipeline came then"),
    Limit("optimum-intel>=1.24", "the export of SpeechT5 came then"),
)


def _speecht5(name: str, *, is_quick: bool = False, **changes: Any) -> Recipe:
    config = _CONFIG | changes
    files = {
        "config.json": config,
        "vocoder/config.json": _VOCODER | {"model_in_dim": config["num_mel_bins"]},
        "spm_char.model": _TOKENIZER,
        "tokenizer_config.json": {"tokenizer_class": "SpeechT5Tokenizer", "model_max_length": 600},
    }
    return Recipe(name, "speech", Tiny(files, ()), _LIMITS, is_quick=is_quick)


SPEECHT5 = _speecht5("speecht5")
# It has few tests, so it stands for the suite in `--quick`.
SPEECHT5_RESIZED = _speecht5(
    "speecht5-resized", is_quick=True, num_mel_bins=20, speaker_embedding_dim=24
)
SPEECHT5_THREE_FRAMES = _speecht5("speecht5-three-frames", reduction_factor=3)
