"""Each option of the generation configs, alone."""

import pytest

from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LTX, SD, SD3, SD_INPAINTING, SDXL
from genai_compat.pipelines.diffusion.backends import INPAINTING, TASKS
from genai_compat.pipelines.diffusion.fields import OPTIONS, OTHER_FIELDS

CONFIGS = ["ImageGenerationConfig", "VideoGenerationConfig"]
VALUES = [
    pytest.param(
        recipe,
        {name: value},
        id=f"{recipe}-{name}={value}",
        marks=[pytest.mark.requires(each, reason=f"it brought {name}") for each in option.needs],
    )
    for name, option in OPTIONS.items()
    if not option.needs_a_picture
    for recipe in option.models
    for value in option.values
]


@pytest.mark.parametrize(("recipe", "option"), VALUES)
def test_option(diffusion, option):
    plain = diffusion.plain()
    diffusion.assert_agrees(plain.but(**option), unlike=plain)


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize("strength", OPTIONS["strength"].values)
@pytest.mark.parametrize("backend", TASKS[1:], ids=str)
def test_strength(diffusion, backend, strength):
    plain = diffusion.plain(backend)
    diffusion.assert_agrees(plain.but(strength=strength), unlike=plain)


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize("backend", TASKS[1:], ids=str)
def test_several_from_one_picture(diffusion, backend):
    plain = diffusion.plain(backend)
    diffusion.assert_agrees(plain.but(num_images_per_prompt=2), unlike=plain)


@pytest.mark.models(SD_INPAINTING)
@pytest.mark.parametrize("option", [{"num_images_per_prompt": 2}, {"guidance_scale": 1.0}], ids=min)
def test_option_of_an_inpainting_model(diffusion, option):
    plain = diffusion.plain(INPAINTING)
    diffusion.assert_agrees(plain.but(**option), unlike=plain)


@pytest.mark.models(*IMAGE_MODELS)
def test_other_square(diffusion):
    plain = diffusion.plain()
    diffusion.assert_agrees(plain.but(height=40, width=40), unlike=plain)


@pytest.mark.models(SD, SDXL, SD3)
def test_size_of_the_model(diffusion):
    plain = diffusion.plain()
    diffusion.assert_agrees(plain.but(height=None, width=None), unlike=plain.but(height=64))


@pytest.mark.models(SD3, FLUX, LTX)
@pytest.mark.requires("openvino-genai>=2026.1", reason="TaylorSeer came with GenAI 2026.1")
@pytest.mark.parametrize(
    "cache",
    [{}, {"cache_interval": 4, "disable_cache_before_step": 0, "disable_cache_after_step": 10}],
    ids=["default", "early"],
)
def test_taylorseer(diffusion, cache):
    plain = diffusion.plain().but(num_inference_steps=13)
    diffusion.assert_agrees(plain.but(taylorseer_config=cache), unlike=plain)


def fields_of(_pipe):
    import openvino_genai

    configs = [getattr(openvino_genai, name, object) for name in CONFIGS]
    return {name for each in configs for name in dir(each) if type(getattr(each, name)) is property}


@pytest.mark.models(SD)
def test_each_field_has_a_test(diffusion):
    fields = diffusion.on_shared_pipeline(fields_of, backend=TASKS[0])
    assert "guidance_scale" in fields
    new = sorted(fields - OPTIONS.keys() - OTHER_FIELDS.keys())
    assert not new, f"Describe {', '.join(new)} in src/genai_compat/pipelines/diffusion/fields.py."
