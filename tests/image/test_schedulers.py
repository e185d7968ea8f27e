"""Each scheduler that GenAI takes, in each task and with each of its settings."""

import pytest

from genai_compat.compare import assert_same_pictures
from genai_compat.models.schedulers import FLOW_MATCH, FLOW_SETTINGS, UNET_SCHEDULERS, UNET_SETTINGS
from genai_compat.models.tiny_diffusion import FLUX, SD, SD3, SDXL
from genai_compat.pipelines.diffusion.backends import TASKS


def marked(setting, *values, name):
    marks = [pytest.mark.requires(each, reason="it brought the setting") for each in setting.needs]
    return pytest.param(*values, id=name, marks=marks)


@pytest.mark.models(SD, SDXL)
@pytest.mark.parametrize("name", UNET_SCHEDULERS)
@pytest.mark.parametrize("backend", TASKS, ids=str)
def test_scheduler(diffusion, backend, name):
    request = diffusion.plain(backend).but(scheduler=UNET_SCHEDULERS[name])
    other = UNET_SCHEDULERS["ddim" if name == "lcm" else "lcm"]
    diffusion.assert_agrees(request, unlike=request.but(scheduler=other))


@pytest.mark.models(SD)
@pytest.mark.parametrize("name", UNET_SCHEDULERS)
@pytest.mark.parametrize("steps", [1, 30])
def test_steps(diffusion, name, steps):
    request = diffusion.plain().but(scheduler=UNET_SCHEDULERS[name], num_inference_steps=steps)
    assert_same_pictures(diffusion.reference(request), diffusion.genai(request))


@pytest.mark.models(SD)
@pytest.mark.parametrize(
    ("scheduler", "setting"),
    [
        marked(setting, UNET_SCHEDULERS[name], setting, name=f"{name}-{label}")
        for label, setting in UNET_SETTINGS.items()
        for name in setting.schedulers
    ],
)
def test_setting(diffusion, scheduler, setting):
    plain = diffusion.plain().but(scheduler=scheduler | setting.beside, num_inference_steps=5)
    diffusion.assert_agrees(plain.but(scheduler=plain.scheduler | setting.values), unlike=plain)


@pytest.mark.parametrize(
    ("recipe", "setting"),
    [
        marked(setting, recipe, setting, name=f"{recipe}-{label}")
        for label, setting in FLOW_SETTINGS.items()
        for recipe in (SD3, FLUX)
        if recipe is FLUX or not setting.is_dynamic
    ],
)
def test_flow_setting(diffusion, setting):
    plain = diffusion.plain()
    request = plain.but(scheduler=FLOW_MATCH | setting.beside | setting.values)
    diffusion.assert_agrees(request, unlike=plain)
