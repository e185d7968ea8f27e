"""One call after another on one pipeline: no call may leave a trace in the next."""

import pytest

from genai_compat.compare import assert_same_pictures
from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LTX, SD, SD3, SDXL
from genai_compat.pipelines.diffusion.backends import TASKS
from genai_compat.pipelines.diffusion.calls import generate, pixels_of, tensor_for

MODELS = (*IMAGE_MODELS, LTX)
UNGUIDED = {"guidance_scale": 1.0}


def check_in_turn(diffusion, first, *others):
    for request in (first, *others):
        actual = diffusion.genai(request, made_for=first)
        assert_same_pictures(diffusion.reference(request), actual)


@pytest.mark.models(*MODELS)
def test_other_size_and_steps(diffusion):
    plain = diffusion.plain()
    check_in_turn(diffusion, plain, plain.but(height=64, width=64, num_inference_steps=2), plain)


@pytest.mark.models(*IMAGE_MODELS)
def test_other_number_of_pictures(diffusion):
    plain = diffusion.plain()
    check_in_turn(diffusion, plain, plain.but(num_images_per_prompt=3), plain)


@pytest.mark.models(LTX)
def test_fewer_videos(diffusion):
    plain = diffusion.plain()
    several = plain.but(num_videos_per_prompt=2)
    diffusion.genai(several)
    assert_same_pictures(diffusion.reference(plain), diffusion.genai(plain, made_for=several))


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize("backend", TASKS[1:], ids=str)
def test_other_strength_and_steps(diffusion, backend):
    plain = diffusion.plain(backend)
    check_in_turn(diffusion, plain, plain.but(strength=0.5, num_inference_steps=6), plain)


@pytest.mark.models(*MODELS)
def test_guidance_off(diffusion):
    plain = diffusion.plain()
    check_in_turn(diffusion, plain, plain.but(**UNGUIDED), plain)


@pytest.mark.models(SD, SDXL, SD3, LTX)
def test_guidance_on(diffusion):
    plain = diffusion.plain()
    check_in_turn(diffusion, plain.but(**UNGUIDED), plain)


@pytest.mark.models(SD3, FLUX, LTX)
def test_other_sequence_length(diffusion):
    plain = diffusion.plain()
    check_in_turn(diffusion, plain, plain.but(max_sequence_length=40))


@pytest.mark.models(SD, SDXL, SD3, LTX)
def test_negative_prompt_is_forgotten(diffusion):
    plain = diffusion.plain()
    check_in_turn(diffusion, plain.but(negative_prompt="dim"), plain)


def read_after_the_next_call(pipe, prompt, pictures, options, seed):
    first = tensor_for(pipe, prompt, pictures, options, seed)
    generate(pipe, prompt, pictures, options, seed + 1)
    return pixels_of(first)


@pytest.mark.models(*MODELS)
def test_answer_outlasts_the_next_call(diffusion):
    request = diffusion.plain()
    actual = diffusion.genai_through(read_after_the_next_call, request)
    assert_same_pictures(diffusion.reference(request), actual)
