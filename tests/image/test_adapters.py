"""LoRA adapters, against diffusers with the adapter added to its weights."""

import pytest

from genai_compat.compare import assert_pictures_differ, assert_same_pictures
from genai_compat.models.tiny_diffusion import FLUX, LTX, SD, SD3, SDXL
from genai_compat.pipelines.diffusion.backends import COMPILED, adapter_mode
from genai_compat.pipelines.diffusion.subject import Adapter
from genai_compat.stages.backends import DEFAULT

UNET, PEFT_UNET = Adapter("unet", "to_v", "kohya"), Adapter("unet", "to_q", "peft")
TRANSFORMER = Adapter("transformer", "to_v", "peft")
CLIP, PEFT_CLIP = (Adapter("text_encoder", "v_proj", style) for style in ("kohya", "peft"))
SECOND_CLIP = Adapter("text_encoder_2", "v_proj", "kohya")
# The first of each is the one that most tests use.
ADAPTERS = {
    SD: [UNET, CLIP, PEFT_UNET],
    SDXL: [UNET, CLIP, SECOND_CLIP, PEFT_UNET],
    SD3: [TRANSFORMER, PEFT_CLIP],
    FLUX: [TRANSFORMER, PEFT_CLIP],
    LTX: [TRANSFORMER],
}
NEEDS = {
    SD3: pytest.mark.requires("openvino-genai>=2025.2", reason="SD3 took no adapters before"),
    LTX: pytest.mark.requires("openvino-genai>=2026.2", reason="LTX took no adapters before"),
}
MODELS = [pytest.param(each, marks=NEEDS.get(each, ()), id=each.name) for each in ADAPTERS]


@pytest.fixture
def loaded(diffusion, recipe):
    """One pipeline holds all of the model's adapters, with only the first in effect."""
    first, *others = ADAPTERS[recipe]
    return diffusion.plain().but(adapters={first: 0.75} | dict.fromkeys(others, 0.0))


def scaled(loaded, scales):
    """The others stay, at a scale of 0 and in front. Known issues hit any other way to do this."""
    idle = {adapter: 0.0 for adapter in loaded.adapters if adapter not in scales}
    return loaded.but(adapters=idle | scales)


def check(diffusion, request, backend=DEFAULT, made_for=None):
    expected = diffusion.reference(request)
    assert_pictures_differ(diffusion.reference(diffusion.plain()), expected)
    assert_same_pictures(expected, diffusion.genai(request, backend, made_for=made_for))


@pytest.mark.parametrize("recipe", MODELS)
def test_at_construction(diffusion, loaded):
    check(diffusion, loaded)


@pytest.mark.parametrize(
    ("recipe", "adapter"),
    [
        pytest.param(recipe, adapter, marks=NEEDS.get(recipe, ()), id=f"{recipe}-{adapter}")
        for recipe, adapters in ADAPTERS.items()
        for adapter in adapters
    ],
)
def test_at_generate(diffusion, loaded, adapter):
    check(diffusion, scaled(loaded, {adapter: 1.5}), made_for=loaded)


@pytest.mark.models(SD, SDXL)
def test_two_at_once(diffusion, loaded):
    check(diffusion, scaled(loaded, {UNET: -0.5, CLIP: 1.0}), made_for=loaded)


@pytest.mark.models(SD)
@pytest.mark.parametrize("place", [0, 1], ids=["first", "last"])
def test_other_scale_for_one_of_two(diffusion, loaded, place):
    diffusion.genai(loaded)
    diffusion.genai(scaled(loaded, {UNET: 0.5, CLIP: 0.5}), made_for=loaded)
    scales = {UNET: 0.5, CLIP: 0.5} | {(UNET, CLIP)[place]: 1.5}
    check(diffusion, scaled(loaded, scales), made_for=loaded)


@pytest.mark.parametrize("recipe", MODELS)
def test_off(diffusion, loaded):
    """No later test uses this pipeline, which the next test shows to be unsound afterwards."""
    plain = diffusion.plain()
    assert_same_pictures(diffusion.reference(plain), diffusion.genai(plain, made_for=loaded))


@pytest.mark.models(SDXL)
def test_off_and_on_again(diffusion):
    """Many times, since only some calls go wrong."""
    adapted = diffusion.plain().but(adapters={UNET: 0.75})
    for request in [adapted, *[diffusion.plain(), *[adapted] * 5] * 6]:
        actual = diffusion.genai(request, made_for=adapted)
        assert_same_pictures(diffusion.reference(request), actual)


@pytest.mark.parametrize("recipe", MODELS)
def test_at_compile(diffusion, loaded):
    check(diffusion, loaded, COMPILED)


@pytest.mark.models(SD)
@pytest.mark.parametrize("mode", ["fuse", "static"])
def test_mode(diffusion, mode):
    check(diffusion, diffusion.plain().but(adapters={UNET: 0.75}), adapter_mode(mode))
