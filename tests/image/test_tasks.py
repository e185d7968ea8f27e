"""Each model in each of its tasks."""

import pytest

from genai_compat.compare import assert_close, assert_same_cases
from genai_compat.models.tiny_diffusion import IMAGE_MODELS, LCM, LTX, SD, SD_INPAINTING
from genai_compat.pipelines.diffusion.backends import INPAINTING, TASKS


def check_prompt(diffusion, plain):
    diffusion.assert_agrees(plain.but(prompt="a blue hen"), unlike=plain)


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize("backend", TASKS, ids=str)
def test_task(diffusion, backend):
    check_prompt(diffusion, diffusion.plain(backend))


@pytest.mark.models(LCM)
@pytest.mark.parametrize("backend", TASKS[:2], ids=str)
def test_latent_consistency_model(diffusion, backend):
    check_prompt(diffusion, diffusion.plain(backend))


@pytest.mark.models(SD_INPAINTING)
@pytest.mark.parametrize("strength", [0.75, 1.0])
def test_inpainting_model(diffusion, strength):
    check_prompt(diffusion, diffusion.plain(INPAINTING).but(strength=strength))


@pytest.mark.models(LTX)
def test_video(diffusion):
    check_prompt(diffusion, diffusion.plain())


@pytest.mark.models(SD, LTX)
def test_levels_are_rounded(diffusion):
    """The margin admits truncation, which makes a picture half a level darker."""
    request = diffusion.plain()
    expected, actual = diffusion.reference(request).pixels, diffusion.genai(request)
    assert_close([expected.mean()], [actual.mean()], tolerance=0.1)


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize("backend", TASKS, ids=str)
def test_defaults(diffusion, backend):
    check_defaults(diffusion, diffusion.plain(backend))


@pytest.mark.models(LCM, SD_INPAINTING, LTX)
def test_defaults_of_special_models(diffusion, recipe):
    check_defaults(diffusion, diffusion.plain(TASKS[2 if recipe is SD_INPAINTING else 0]))


def check_defaults(diffusion, request):
    names = ["guidance_scale", "num_inference_steps", "strength", "max_sequence_length"]
    expected = diffusion.reference_defaults(request, [*names, "num_frames", "frame_rate"])
    assert_same_cases(expected, diffusion.genai_defaults(request, list(expected)))
