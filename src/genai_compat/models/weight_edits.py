"""Edits of a tiny checkpoint's weights, for `Edited`."""

import json
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from safetensors.torch import load_file, save_file

_MATRIX_SCALE = 0.3


def balance(output: str, base_folder: str) -> None:
    """Gives a say to the parts that the usual random weights leave almost silent."""
    weights = _copy_all_but_weights(base_folder, output)
    for name, weight in weights.items():
        if weight.ndim == 3 and "conv" not in name:
            # A stack of experts was scaled as if it were one wide matrix.
            weight *= _MATRIX_SCALE / weight.std()
        elif name.endswith("A_log"):
            # A recurrent state would otherwise forget within a few tokens.
            weight -= 4
        elif name.endswith(("layer_scalar", "correct_output_scale")):
            weight += 1
    save_file(weights, f"{output}/model.safetensors", metadata={"format": "pt"})


def save_in_bf16(output: str, base_folder: str) -> None:
    weights = _copy_all_but_weights(base_folder, output)
    rounded = {name: weight.bfloat16() for name, weight in weights.items()}
    save_file(rounded, f"{output}/model.safetensors", metadata={"format": "pt"})
    config = Path(output, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text(), object_hook=_declaring_bf16)))


def _declaring_bf16(config: dict[str, Any]) -> dict[str, Any]:
    return config | {name: "bfloat16" for name in ("dtype", "torch_dtype") if config.get(name)}


def _copy_all_but_weights(base_folder: str, output: str) -> dict[str, Any]:
    """Returns the weights."""
    for file in Path(base_folder).glob("*"):
        if file.name not in ("manifest.json", "model.safetensors"):
            shutil.copyfile(file, Path(output, file.name))
    weights = load_file(f"{base_folder}/model.safetensors")
    return {name: weight.clone() for name, weight in weights.items()}
