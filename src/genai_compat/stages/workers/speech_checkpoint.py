"""Building and exporting a tiny SpeechT5 with its vocoder, which is a checkpoint of its own."""

import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.optimum_export import export
from genai_compat.stages.workers.tokenizer_files import write

if TYPE_CHECKING:
    import numpy as np
    import torch
    import transformers

VOCODER = "vocoder"
"""The vocoder's folder, inside the checkpoint."""


def build(output: str, files: dict[str, Any]) -> None:
    Path(output, VOCODER).mkdir()
    write(output, files)
    classes = {"": transformers.SpeechT5ForTextToSpeech, VOCODER: transformers.SpeechT5HifiGan}
    for name, model_class in classes.items():
        folder = Path(output, name)
        model = model_class(model_class.config_class.from_pretrained(folder))
        for key, weight in model.state_dict().items():
            if weight.is_floating_point() and not key.endswith(".pe"):
                weight.copy_(torch.tensor(_speech_weight(key, weight.shape, model.config)))
        model.save_pretrained(folder)


def _speech_weight(name: str, shape: tuple[int, ...], config: Any) -> Any:
    noise = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    if len(shape) > 1:
        weight = noise if "embed_" in name or "pe_k" in name else noise / np.prod(shape[1:]) ** 0.5
    elif name.endswith("prob_out.bias"):
        # The chance to stop then hovers just below the default threshold, and reaches it at times.
        weight = noise * 0.1 - 1.18
    else:
        weight = noise * 0.1 + name.endswith(("weight", "running_var", "scale", "alpha"))
    # The prenet's dropout is always on. It keeps the share p, and divides by 1 - p.
    return (
        weight * (1 - config.speech_decoder_prenet_dropout) if "prenet.layers" in name else weight
    )


def export_with_vocoder(output: str, folder: str, arguments: list[str]) -> None:
    vocoder = json.dumps({"vocoder": f"{folder}/{VOCODER}"})
    export(output, folder, [*arguments, "--model-kwargs", vocoder], "default", ignore_caps=False)
