"""Generators and seeds."""

import sysconfig

import pytest

from genai_compat.compare import assert_pictures_differ, assert_same_pictures
from genai_compat.compare.pictures import ReferencePictures
from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LTX, SD
from genai_compat.pipelines.diffusion.backends import CHECKED_MEMORY, IMAGE_TO_IMAGE
from genai_compat.pipelines.diffusion.calls import generate


@pytest.mark.models(*IMAGE_MODELS, LTX)
def test_seed(diffusion):
    plain = diffusion.plain()
    diffusion.assert_agrees(plain.but(seed=2**32 - 1), unlike=plain)


def with_torch_generator(pipe, prompt, pictures, options, seed, torch_folder):
    """Three times, each with a generator of its own. Only the last answer is returned."""
    import sys

    import openvino_genai

    # A runtime of its own has no torch, and borrows the cell's.
    sys.path.append(torch_folder)
    import torch  # noqa: F401

    sys.path.pop()
    for _ in range(3):
        noise = {"generator": openvino_genai.TorchGenerator(seed)}
        pixels = generate(pipe, prompt, pictures, options | noise, None)
    return pixels


def check_torch_generator(diffusion, request):
    torch_folder = sysconfig.get_path("platlib")
    actual = diffusion.genai_through(
        with_torch_generator, request, torch_folder, backend=CHECKED_MEMORY
    )
    assert_same_pictures(diffusion.reference(request), actual)


@pytest.mark.models(SD, FLUX, LTX)
def test_torch_generator(diffusion):
    check_torch_generator(diffusion, diffusion.plain().but(seed=7))


@pytest.mark.models(SD)
def test_torch_generator_for_a_picture(diffusion):
    """The VAE's encoder draws noise too."""
    check_torch_generator(diffusion, diffusion.plain(IMAGE_TO_IMAGE).but(seed=7))


def with_own_noise(pipe, prompt, pictures, options, _seed, choices):
    """An answer for each choice of `rng_seed` and of a `CppStdGenerator`'s seed."""
    import openvino_genai

    answers = []
    for choice in map(dict, choices):
        if "generator" in choice:
            choice["generator"] = openvino_genai.CppStdGenerator(choice["generator"])
        answers.append(generate(pipe, prompt, pictures, options | choice, None))
    return answers


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize(
    ("choice", "same"),
    [
        pytest.param({"rng_seed": 5}, {"rng_seed": 5}, id="seed-repeats"),
        pytest.param({"rng_seed": 5}, {"generator": 5}, id="seed-makes-a-generator"),
        pytest.param({"generator": 5}, {"generator": 5, "rng_seed": 6}, id="generator-wins"),
        pytest.param({"rng_seed": 42}, {}, id="default-seed"),
    ],
)
def test_own_noise(diffusion, choice, same):
    """diffusers cannot draw this noise, so GenAI is compared with itself."""
    choices = [choice, {"rng_seed": 6}, same]
    first, other, actual = diffusion.genai_through(with_own_noise, diffusion.plain(), choices)
    assert_pictures_differ(ReferencePictures(first), ReferencePictures(other))
    assert_same_pictures(ReferencePictures(first), actual, tolerance=0)
