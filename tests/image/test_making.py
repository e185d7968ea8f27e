"""The other ways to make a pipeline, and to give it options."""

import pytest

from genai_compat.compare import assert_pictures_differ, assert_same_pictures
from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LTX, SD, SD3, SDXL
from genai_compat.pipelines.diffusion.backends import (
    COMPILED_BY_PART,
    IMAGE_TO_IMAGE,
    INPAINTING,
    TEXT_TO_IMAGE,
    made_from,
    reshaped,
)
from genai_compat.pipelines.diffusion.calls import generate
from genai_compat.stages.workers.genai_adapter import configured


@pytest.mark.models(*IMAGE_MODELS)
def test_reshaped(diffusion):
    """`reshape` also makes its arguments the pipeline's defaults."""
    shape = {"num_images_per_prompt": 2, "height": 48, "width": 48, "guidance_scale": 3.0}
    request = diffusion.plain().but(**shape, max_sequence_length=None)
    actual = diffusion.genai(request.but(**dict.fromkeys(shape)), reshaped(*shape.values()))
    assert_same_pictures(diffusion.reference(request), actual)


@pytest.mark.models(SD)
def test_reshaped_for_inpainting_without_guidance(diffusion):
    request = diffusion.plain(INPAINTING).but(guidance_scale=1.0)
    actual = diffusion.genai(request, reshaped(1, 32, 32, 1.0) + COMPILED_BY_PART)
    assert_same_pictures(diffusion.reference(request), actual)


@pytest.mark.models(LTX)
def test_reshaped_for_video(diffusion):
    request = diffusion.plain().but(width=64, max_sequence_length=None)
    actual = diffusion.genai(request, reshaped(1, 9, 32, 64, 4.0) + COMPILED_BY_PART)
    assert_same_pictures(diffusion.reference(request), actual)


@pytest.mark.parametrize(
    ("recipe", "backend", "task"),
    [
        (SD, made_from(IMAGE_TO_IMAGE), INPAINTING),
        (SDXL, made_from(INPAINTING), TEXT_TO_IMAGE),
        (SD3, made_from(IMAGE_TO_IMAGE), TEXT_TO_IMAGE),
        (FLUX, made_from(INPAINTING), IMAGE_TO_IMAGE),
    ],
    ids=str,
)
def test_converted(diffusion, backend, task):
    request = diffusion.plain(task)
    assert_same_pictures(diffusion.reference(request), diffusion.genai(request, backend))


def through_the_config(pipe, prompt, pictures, options, seed):
    own = pipe.get_generation_config()
    pipe.set_generation_config(configured(pipe.get_generation_config(), options))
    pixels = generate(pipe, prompt, pictures, {}, seed)
    pipe.set_generation_config(own)
    return pixels


@pytest.mark.models(*IMAGE_MODELS, LTX)
def test_options_in_the_config(diffusion):
    request = diffusion.plain().but(num_inference_steps=2)
    expected = diffusion.reference(request)
    assert_pictures_differ(diffusion.reference(diffusion.plain()), expected)
    assert_same_pictures(expected, diffusion.genai_through(through_the_config, request))
