"""Changes to a tiny checkpoint's random weights, where they do not suit its architecture."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genai_compat.models.recipe import Edited, Recipe

if TYPE_CHECKING:
    from safetensors.numpy import load_file, save_file


def reweighted(recipe: Recipe, rules: dict[str, tuple[float, float]]) -> Recipe:
    """Each weight whose name holds one of the patterns is multiplied, and then added to."""

    def edit(output: str, base_folder: str) -> None:
        weights = load_file(f"{base_folder}/model.safetensors")
        for pattern, (factor, offset) in rules.items():
            for name in filter(re.compile(pattern).search, weights):
                weights[name] = weights[name] * factor + offset
        save_beside_copies(weights, base_folder, output)

    return replace(recipe, checkpoint=Edited(recipe, edit))


def save_beside_copies(weights: dict[str, Any], base_folder: str, output: str) -> None:
    """Makes a checkpoint of these weights and the other files of the base."""
    others = shutil.ignore_patterns("manifest.json", "model.safetensors")
    shutil.copytree(base_folder, output, ignore=others, dirs_exist_ok=True)
    save_file(weights, Path(output, "model.safetensors"), metadata={"format": "pt"})
