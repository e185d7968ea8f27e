"""Painting with diffusers: in PyTorch on a checkpoint, or through optimum on an export."""

import copy
import inspect
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.genai_adapter import Options
from genai_compat.stages.workers.hf_rounding import rounded

if TYPE_CHECKING:
    import diffusers
    import numpy as np
    import optimum.intel
    import torch
    from PIL import Image
    from safetensors.torch import load_file

    Pixels = np.typing.NDArray[np.int16]

_TAYLORSEER = {"cache_interval": 3, "disable_cache_before_step": 6, "disable_cache_after_step": -2}


def load_checkpoint(folder: str, class_name: str) -> Any:
    """With no safety checker, since GenAI has none."""
    make = getattr(diffusers, class_name)
    absent = {"safety_checker": None} if "safety_checker" in make.load_config(folder) else {}
    return make.from_pretrained(folder, torch_dtype=torch.float32, **absent)


def with_rounding(pipe: Any, weight_format: str) -> Any:
    """A copy with rounded weights, in which each layer rounds its output to bf16.

    It still holds f32, since torch draws other noise in bf16.
    """
    pipe = copy.copy(pipe)
    for name, part in pipe.components.items():
        if isinstance(part, torch.nn.Module):
            model = rounded(part, weight_format).float()
            for layer in model.modules():
                if hasattr(layer, "weight"):
                    layer.register_forward_hook(lambda _, __, output: output.bfloat16().float())
            setattr(pipe, name, model)
    return pipe


def adapted(pipe: Any, adapter: str, part: str, scale: float) -> Any:
    """A copy of the pipeline, with the adapter of that folder added to the weights of its part."""
    pipe, model = copy.copy(pipe), copy.deepcopy(getattr(pipe, part))
    weights = model.state_dict()
    for name, change in load_file(f"{adapter}/changes.safetensors").items():
        # Some releases of transformers save a prefix that their model lacks.
        weights[name if name in weights else name.partition(".")[2]] += scale * change
    setattr(pipe, part, model)
    return pipe


def load_optimum(folder: str, class_name: str, properties: Options) -> Any:
    ov_config = {name: str(value) for name, value in properties.items()}
    return getattr(optimum.intel, f"OV{class_name}").from_pretrained(folder, ov_config=ov_config)


def paint(
    pipe: Any, prompt: str, pictures: list[Any], options: Options, seed: int, scheduler: Options
) -> "Pixels":
    """The pictures as diffusers rounds them to bytes. `pictures` are the image and its mask."""
    own = pipe.scheduler
    if scheduler:
        pipe.scheduler = getattr(diffusers, scheduler["_class_name"]).from_config(scheduler)
    try:
        generator = torch.Generator().manual_seed(seed)
        arguments = _arguments(pipe, pictures, options)
        painted = pipe(prompt=prompt, generator=generator, output_type="np", **arguments)[0]
    finally:
        pipe.scheduler = own
    if not np.isfinite(painted).all():
        raise ValueError("diffusers painted NaN")
    return np.asarray(np.round(painted * 255), "int16")


def _arguments(pipe: Any, pictures: list[Any], options: Options) -> Options:
    arguments = dict(options)
    for name, pixels in zip(("image", "mask_image"), pictures, strict=False):
        arguments[name] = Image.fromarray(pixels.squeeze())
    if len(pictures) == 1 and "height" in options:
        # Most image-to-image pipelines take their size from the picture alone.
        size = options["height"], options["width"]
        arguments["image"] = pipe.image_processor.resize(arguments["image"], *size)
        if "height" not in _parameters(pipe):
            del arguments["height"], arguments["width"]
    if len(pictures) == 2 and getattr(pipe, "unet", None) and pipe.unet.config.in_channels == 4:
        # This UNet does not take the masked picture. Encoding it all the same would use up noise.
        arguments["masked_image_latents"] = torch.zeros(1, 4, 1, 1)
    if type(pipe).__name__.endswith("StableDiffusion3InpaintPipeline"):
        arguments["callback_on_step_end"] = _with_the_shift_undone
    return arguments


def _with_the_shift_undone(pipe: Any, step: int, _timestep: Any, tensors: Options) -> Options:
    """Alone of SD3's pipelines, that for inpainting decodes without adding the VAE's shift back."""
    if step < pipe.num_timesteps - 1:
        return {}
    vae = pipe.vae.config
    return {"latents": tensors["latents"] + vae.shift_factor * vae.scaling_factor}


def _parameters(pipe: Any) -> Any:
    """optimum's pipelines inherit from those of diffusers, and hide their parameters."""
    return inspect.signature(getattr(pipe, "auto_model_class", type(pipe)).__call__).parameters


def paint_extrapolating(
    pipe: Any, prompt: str, pictures: list[Any], options: Options, seed: int, scheduler: Options
) -> "Pixels":
    """With TaylorSeer as GenAI's manual defines it: most steps extrapolate the last two outputs."""
    options = dict(options)
    cache, steps = _TAYLORSEER | options.pop("taylorseer_config"), options["num_inference_steps"]
    first, end = max(cache["disable_cache_before_step"], 2), cache["disable_cache_after_step"]
    cached = range(first, end if end >= 0 else steps + end)
    upcoming, computed = iter(range(steps)), []

    def extrapolate(_module: Any, _inputs: Any, output: Any) -> Any:
        step = next(upcoming)
        if step not in cached or (step - first + 1) % cache["cache_interval"] == 0:
            computed.append((step, output[0]))
            return output
        (earlier, old), (later, new) = computed[-2:]
        return (new + (new - old) * (step - later) / (later - earlier),)

    with pipe.transformer.register_forward_hook(extrapolate):
        return paint(pipe, prompt, pictures, options, seed, scheduler)


def objection(
    pipe: Any, prompt: str, pictures: list[Any], options: Options, seed: int, scheduler: Options
) -> str:
    """The error that the request raises, or nothing."""
    try:
        paint(pipe, prompt, pictures, options, seed, scheduler)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


def defaults(pipe: Any, names: list[str]) -> dict[str, float]:
    parameters = _parameters(pipe)
    return {name: parameters[name].default for name in names if name in parameters}
