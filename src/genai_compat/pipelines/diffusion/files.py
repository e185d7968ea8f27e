"""Making a diffusion model's files: a tiny checkpoint, and an adapter for it."""

import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import diffusers
    import numpy as np
    import torch
    import transformers
    from safetensors.numpy import load_file, save_file

_RANK = 2
_KOHYA_PREFIXES = {"unet": "lora_unet", "text_encoder": "lora_te", "text_encoder_2": "lora_te2"}


def build(output: str, files: dict[str, Any]) -> None:
    """Writes the files, and weights for each part that are the same in every cell."""
    for name, content in files.items():
        path = Path(output, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    for config in sorted(Path(output).glob("*/config.json")):
        part = config.parent
        library, class_name = files["model_index.json"][part.name]
        if library == "diffusers":
            model = getattr(diffusers, class_name)(**json.loads(config.read_text()))
        else:
            make = getattr(transformers, class_name)
            model = make(make.config_class.from_pretrained(part))
        statistics = [each for each in model.named_buffers() if each[0].startswith("latents_")]
        for name, values in [*model.named_parameters(), *statistics]:
            values.data = torch.tensor(_seeded(f"{part.name}.{name}", values.shape))
        model.save_pretrained(part)


def _seeded(name: str, shape: tuple[int, ...]) -> Any:
    # Only some releases of transformers wrap CLIP's layers in `text_model`.
    seed = zlib.crc32(name.replace("text_model.", "").encode())
    noise = np.random.RandomState(seed).standard_normal(shape).astype("float32")
    if len(shape) == 1:
        return noise * 0.2 + name.endswith(("weight", "std"))
    # Sharp attention makes single words count. A soft last layer keeps colours from saturating.
    gain = 2 if name.endswith(("to_q.weight", "to_k.weight", "to_v.weight")) else 1
    return noise * (0.7 if "decoder.conv_out" in name else gain) / noise[0].size ** 0.5


def write_adapter(output: str, checkpoint: str, part: str, layer: str, style: str) -> None:
    """A LoRA adapter for the part's layers of that name, and what it adds to their weights.

    `style` is "peft", as diffusers saves adapters, or "kohya", as most on Civitai are saved.
    """
    (weights,) = map(load_file, Path(checkpoint, part).glob("*.safetensors"))
    is_first_of_two = part == "text_encoder" and Path(checkpoint, "text_encoder_2").exists()
    adapter: dict[str, Any] = {}
    changes = {}
    for name in [name for name in weights if name.endswith(f"{layer}.weight")]:
        path, (rows, columns) = name.removesuffix(".weight"), weights[name].shape
        down, up = _seeded(f"{name}.A", (_RANK, columns)), _seeded(f"{name}.B", (rows, _RANK))
        changes[name] = up @ down
        if part.startswith("text_encoder"):
            path = "text_model." + path.removeprefix("text_model.")
        if style == "peft":
            adapter |= {f"{part}.{path}.lora_A.weight": down, f"{part}.{path}.lora_B.weight": up}
        else:
            key = f"{_KOHYA_PREFIXES[part]}{'1' * is_first_of_two}_{path.replace('.', '_')}"
            # GenAI leaves it to the caller to scale by alpha over the rank.
            adapter[f"{key}.alpha"] = np.array(_RANK, "float32")
            adapter |= {f"{key}.lora_down.weight": down, f"{key}.lora_up.weight": up}
    save_file(adapter, f"{output}/adapter.safetensors")
    save_file(changes, f"{output}/changes.safetensors")
