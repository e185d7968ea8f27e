"""A user's diffusion model: a model_index.json, and a subfolder for each part that it names."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from genai_compat.errors import BadInput

INDEX = "model_index.json"
PIPELINES = ("image", "video")
"""The pipelines of the suite that run such a model."""
WITH_T5 = ("StableDiffusion3", "Flux", "FluxFill", "LTX")

_FAMILIES = ("StableDiffusion", "LatentConsistencyModel", "StableDiffusionXL", *WITH_T5)
# The last is where diffusers keeps the safety checker.
_LIBRARIES = (None, "diffusers", "transformers", "stable_diffusion")
# Not the variants, such as model.fp16.safetensors.
_WEIGHTS = (
    r"(diffusion_pytorch_)?model(-\d+-of-\d+)?\.safetensors",
    r"(diffusion_)?pytorch_model(-\d+-of-\d+)?\.bin",
)


def family_of(class_name: str) -> str:
    """The name of a pipeline in diffusers, less its task: "StableDiffusionXL"."""
    return re.sub(r"(Img2Img|Inpaint)?Pipeline$", "", class_name)


def input_pictures(class_name: str) -> int:
    """How many the pipeline takes: one for image to image, and its mask too for inpainting."""
    return 2 if re.search("Inpaint|Fill", class_name) else int("Img2Img" in class_name)


def pipeline_of(model: str, index: Mapping[str, Any]) -> str:
    """Refuses a model that is of another family, or whose parts are code of its own."""
    class_name = str(index.get("_class_name"))
    if family_of(class_name) not in _FAMILIES:
        raise BadInput(
            f"Cannot take {model}, a {class_name}. Of diffusion models it takes Stable Diffusion, "
            "LCM, SDXL, SD3, Flux, Flux Fill and LTX-Video."
        )
    for part, (library, _) in _parts(index).items():
        if library not in _LIBRARIES:
            raise BadInput(f"Cannot take {model}, whose {part} is code of its own: {library}.")
    return "video" if class_name == "LTXPipeline" else "image"


def weight_files(model: str, index: Mapping[str, Any], files: Iterable[str]) -> list[str]:
    """Those that diffusers loads, among the paths of all of the model's files."""
    files, weights = sorted(files), []
    for part, (library, _) in _parts(index).items():
        if library and f"{part}/config.json" in files:
            patterns = (re.compile(f"{re.escape(part)}/{each}") for each in _WEIGHTS)
            found = next(filter(None, (list(filter(p.fullmatch, files)) for p in patterns)), None)
            if not found:
                raise BadInput(
                    f"{model} holds no PyTorch weights in {part}/, or only a variant such as fp16."
                )
            weights += found
    if not weights:
        raise BadInput(f"{model} holds none of the parts that its {INDEX} names.")
    return weights


def _parts(index: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The library and the class of each."""
    return {key: each for key, each in index.items() if isinstance(each, list) and len(each) == 2}
