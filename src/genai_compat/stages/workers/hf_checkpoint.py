"""Building a tiny checkpoint whose weights are the same in every cell."""

import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.hf_adapter import model_class

if TYPE_CHECKING:
    import numpy as np
    import transformers
    from safetensors.numpy import load_file, save_file


# With the usual 0.02 a model is blind: a tenfold wrong RoPE base changes none of its tokens.
_MATRIX_SCALE = 0.3
_VECTOR_SCALE = 0.1


def build(
    output: str,
    class_names: list[str],
    files: dict[str, Any],
    token_scales: list[tuple[int, float]],
) -> None:
    folder = Path(output)
    _write(folder, files)
    config = transformers.AutoConfig.from_pretrained(folder)
    model_class(class_names).from_config(config).save_pretrained(folder)
    # Saving rewrites the generation config in the release's own style; the Hub's does not change.
    _write(folder, {"generation_config.json": files["generation_config.json"]})
    vocabulary = getattr(config, "text_config", config).vocab_size
    weights = {}
    for name, blank in load_file(folder / "model.safetensors").items():
        weights[name] = _weight(name, blank.shape)
        # Gemma's norms add one to their weight.
        if config.model_type.startswith("gemma") and "norm" in name and "vision" not in name:
            weights[name] -= 1
        if blank.ndim == 2 and len(blank) == vocabulary:
            for token, scale in token_scales:
                weights[name][token] *= scale
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})


def merge_adapter(output: str, base_folder: str, rank: int) -> None:
    """Copy a tiny checkpoint with a LoRA adapter merged in, and save the adapter beside it."""
    folder, base = Path(output), Path(base_folder)
    for file in base.glob("*.json"):
        (folder / file.name).write_bytes(file.read_bytes())
    weights, adapter = load_file(base / "model.safetensors"), {}
    for name in [name for name in weights if name.endswith(("q_proj.weight", "v_proj.weight"))]:
        layer, (rows, columns) = name.removesuffix(".weight"), weights[name].shape
        down, up = _weight(f"{layer}.A", (rank, columns)), _weight(f"{layer}.B", (rows, rank))
        weights[name] = weights[name] + up @ down
        adapter[f"base_model.model.{layer}.lora_A.weight"] = down
        adapter[f"base_model.model.{layer}.lora_B.weight"] = up
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    save_file(adapter, folder / "adapter.safetensors")


def _write(folder: Path, files: dict[str, Any]) -> None:
    for name, content in files.items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def _weight(name: str, shape: tuple[int, ...]) -> Any:
    # Releases nest the same layer under more or fewer wrappers, so those stay out of the seed.
    stable_name = ".".join(part for part in name.split(".") if not part.endswith("model"))
    # RandomState, unlike Generator, promises the same stream in every NumPy.
    noise = np.random.RandomState(zlib.crc32(stable_name.encode())).standard_normal(shape)
    if len(shape) > 1:
        # The first layer of a vision tower reads hundreds of pixels at once.
        fan_in = np.prod(shape[1:]) if len(shape) > 2 else 0
        return (noise * (fan_in**-0.5 if fan_in else _MATRIX_SCALE)).astype(np.float32)
    # With gains all positive, a model whose embeddings are tied repeats its last token for ever.
    gain = np.sign(noise) if name.endswith("weight") else 0
    return (noise * _VECTOR_SCALE + gain).astype(np.float32)
