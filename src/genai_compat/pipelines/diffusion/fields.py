"""Each field of GenAI's image and video generation configs, with values that are worth trying."""

from dataclasses import dataclass

from genai_compat.models.recipe import Recipe
from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LCM, LTX, SD, SD3, SDXL


@dataclass(frozen=True)
class Option:
    """A field that diffusers has too, under the same name."""

    values: tuple[object, ...]
    models: tuple[Recipe, ...]
    """Those that read it."""
    needs: tuple[str, ...] = ()
    """The releases that have it, where some do not."""
    needs_a_picture: bool = False


_ALL = (*IMAGE_MODELS, LTX)
OPTIONS = {
    "height": Option((64,), _ALL),
    "width": Option((64,), _ALL),
    "num_inference_steps": Option((2, 13), _ALL),
    # Up to 1 there is no second pass with the negative prompt.
    "guidance_scale": Option((0.0, 1.0, 1.25, 9.0), (*_ALL, LCM)),
    "strength": Option((0.3, 0.5, 1.0), IMAGE_MODELS, needs_a_picture=True),
    "prompt_2": Option(("two owls",), (SDXL, SD3, FLUX)),
    "prompt_3": Option(("three bees",), (SD3,)),
    "negative_prompt": Option(("dim",), (SD, SDXL, SD3, LTX)),
    "negative_prompt_2": Option(("blurred",), (SD3,)),
    "negative_prompt_3": Option(("washed out",), (SD3,)),
    "max_sequence_length": Option((40,), (SD3, FLUX)),
    "num_images_per_prompt": Option((3,), (*IMAGE_MODELS, LCM)),
    "num_videos_per_prompt": Option((2,), (LTX,)),
    "num_frames": Option((1, 6, 17), (LTX,)),
    "frame_rate": Option((7,), (LTX,)),
    "guidance_rescale": Option((0.7,), (LTX,), needs=("diffusers>=0.34",)),
}

OTHER_FIELDS = {
    "adapters": "tests/image/test_adapters.py",
    "generator": "tests/image/test_noise.py",
    "rng_seed": "tests/image/test_noise.py",
    "taylorseer_config": "tests/image/test_options.py",
}
"""Those that have no such twin in diffusers, with the tests of each."""
