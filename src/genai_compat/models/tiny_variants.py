"""Tiny language models whose weights are edited to bring out one kind of fault."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from genai_compat.models.recipe import Edited
from genai_compat.models.tiny_llms import DECODER, LLAMA, tiny_llm

if TYPE_CHECKING:
    import numpy as np
    from safetensors.numpy import load_file, save_file

_RANK = 4


def _lower_logits(output: str, base_folder: str) -> None:
    weights = load_file(_copied(base_folder, output))
    weights["lm_head.bias"] = weights["lm_head.bias"] - 30
    save_file(weights, f"{output}/model.safetensors", metadata={"format": "pt"})


def _adapt_head(output: str, base_folder: str) -> None:
    """Merges a LoRA adapter of the head and of one projection, and saves it beside the model."""
    weights, adapter = load_file(_copied(base_folder, output)), {}
    noise = np.random.RandomState(0)
    for layer in ("lm_head", "model.layers.0.self_attn.v_proj"):
        rows, columns = weights[f"{layer}.weight"].shape
        shapes = (_RANK, columns), (rows, _RANK)
        down, up = (noise.normal(0, 0.3, shape).astype(np.float32) for shape in shapes)
        weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + up @ down
        adapter[f"base_model.model.{layer}.lora_A.weight"] = down
        adapter[f"base_model.model.{layer}.lora_B.weight"] = up
    save_file(weights, f"{output}/model.safetensors", metadata={"format": "pt"})
    save_file(adapter, f"{output}/adapter.safetensors")


def _copied(base_folder: str, output: str) -> str:
    """Copies all but the weights, and returns the path of those."""
    for file in Path(base_folder).glob("*"):
        if file.name not in ("manifest.json", "model.safetensors"):
            shutil.copyfile(file, Path(output, file.name))
    return f"{base_folder}/model.safetensors"


# Phi's head has a bias. As in GPT-2, every logit is then far below zero.
_PHI = tiny_llm("phi", DECODER | {"partial_rotary_factor": 0.5})
PHI_NEGATIVE = _PHI.variant("negative", checkpoint=Edited(_PHI, _lower_logits))
LLAMA_WITH_LORA_HEAD = LLAMA.variant("lora-head", checkpoint=Edited(LLAMA, _adapt_head))
