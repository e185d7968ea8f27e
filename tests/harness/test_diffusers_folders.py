"""What `check` makes of a diffusion model's folder, before it runs anything."""

import json

import pytest

from genai_compat.errors import BadInput
from genai_compat.models.described import describe
from genai_compat.models.diffusers_folders import weight_files

INDEX = {
    "_class_name": "StableDiffusionPipeline",
    "unet": ["diffusers", "UNet2DConditionModel"],
    "scheduler": ["diffusers", "DDIMScheduler"],
    "safety_checker": [None, None],
}
WEIGHTS = "unet/diffusion_pytorch_model.safetensors"


def folder_with(folder, index, weights=WEIGHTS):
    (folder / "unet").mkdir()
    (folder / "model_index.json").write_text(json.dumps(index))
    (folder / "unet" / "config.json").write_text("{}")
    (folder / weights).write_bytes(b"12345")
    return str(folder)


@pytest.mark.parametrize(
    ("weights", "is_export"), [(WEIGHTS, False), ("unet/openvino_model.bin", True)]
)
def test_a_checkpoint_and_an_export(tmp_path, weights, is_export):
    model = describe(folder_with(tmp_path, INDEX, weights))
    assert (model.pipeline, model.is_exported, model.weight_bytes) == ("image", is_export, 5)


def test_only_the_weights_that_diffusers_loads_are_fetched():
    others = ["unet/diffusion_pytorch_model.bin", "unet/diffusion_pytorch_model.fp16.safetensors"]
    unnamed = ["vae_1_0/config.json", "vae_1_0/diffusion_pytorch_model.safetensors", "all.ckpt"]
    assert weight_files("model", INDEX, ["unet/config.json", WEIGHTS, *others, *unnamed]) == [
        WEIGHTS
    ]


@pytest.mark.parametrize(
    ("index", "weights", "words"),
    [
        ({"_class_name": "KandinskyPipeline"}, WEIGHTS, "a KandinskyPipeline"),
        ({"unet": ["my_unet", "Mine"]}, WEIGHTS, "unet is code of its own"),
        ({}, "unet/diffusion_pytorch_model.fp16.safetensors", "only a variant"),
    ],
)
def test_refusals(tmp_path, index, weights, words):
    with pytest.raises(BadInput, match=words):
        describe(folder_with(tmp_path, INDEX | index, weights)).pipeline  # noqa: B018
