"""The picture and the mask that a request starts from."""

import numpy as np
import pytest

from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, SD, SD3, SDXL, SIDE
from genai_compat.pipelines.diffusion.backends import IMAGE_TO_IMAGE, INPAINTING, TASKS
from genai_compat.samples.pictures import mask, picture

MASKS = {
    "inverted": 255 - mask(SIDE, SIDE),
    "one-channel": mask(SIDE, SIDE, channels=1)[::-1].copy(),
    "coloured": picture(2, SIDE, SIDE),
    "empty": mask(SIDE, SIDE) * 0,
}


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize("backend", TASKS[1:], ids=str)
def test_other_picture(diffusion, backend):
    plain = diffusion.plain(backend)
    request = plain.but(pictures=(picture(3, SIDE, SIDE), *plain.pictures[1:]))
    diffusion.assert_agrees(request, unlike=plain)


@pytest.mark.models(SD, SD3, FLUX)
@pytest.mark.parametrize("backend", TASKS[1:], ids=str)
def test_wide_picture(diffusion, backend):
    plain = diffusion.plain(backend)
    pictures = (picture(3, SIDE, 48), mask(SIDE, 48))[: len(plain.pictures)]
    diffusion.assert_agrees(plain.but(pictures=pictures, width=48), unlike=plain)


@pytest.mark.models(SD, SDXL)
@pytest.mark.parametrize("backend", [IMAGE_TO_IMAGE], ids=str)
def test_size_of_the_picture(diffusion, backend):
    plain = diffusion.plain(backend)
    request = plain.but(pictures=(picture(3, 48, 48),), height=None, width=None)
    diffusion.assert_agrees(request, unlike=plain)


@pytest.mark.models(SD, FLUX)
@pytest.mark.parametrize("backend", TASKS[1:], ids=str)
def test_resized_picture(diffusion, backend):
    """Its sharp edges show how it is resized."""
    plain = diffusion.plain(backend).but(strength=0.3)
    speckles = np.random.RandomState(0).randint(2, size=(20, 26, 3), dtype="uint8") * 255
    request = plain.but(pictures=(speckles, *plain.pictures[1:]))
    diffusion.assert_agrees(request, unlike=plain)


@pytest.mark.models(SD, SD3, FLUX)
@pytest.mark.parametrize("kind", MASKS)
@pytest.mark.parametrize("backend", [INPAINTING], ids=str)
def test_mask(diffusion, backend, kind):
    plain = diffusion.plain(backend)
    diffusion.assert_agrees(plain.but(pictures=(plain.pictures[0], MASKS[kind])), unlike=plain)
