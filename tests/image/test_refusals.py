"""Requests that cannot be served raise an error, and leave the pipeline working."""

import pytest

from genai_compat.compare import assert_equal, assert_same_pictures
from genai_compat.compare.rows import no_evidence
from genai_compat.models.schedulers import DDIM, EULER, LCM, PNDM
from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LTX, SD, SD3, SDXL
from genai_compat.pipelines.diffusion.backends import TASKS
from genai_compat.results.format import Fault


def cases(*rows):
    return [
        pytest.param(
            recipe, options, id=f"{recipe}-{','.join(f'{k}={v}' for k, v in options.items())}"
        )
        for options, recipes in rows
        for recipe in recipes
    ]


def check_refused(diffusion, plain, request):
    assert_equal("refused", diffusion.genai_refusal(request, made_for=plain), Fault.RUNTIME)
    assert_same_pictures(diffusion.reference(plain), diffusion.genai(plain))


def check_both_refuse(diffusion, plain, request):
    if not diffusion.objection(request):
        raise no_evidence("diffusers serves the request.")
    check_refused(diffusion, plain, request)


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        *cases(
            ({"height": 33}, (SD, SDXL, SD3, LTX)),
            ({"width": 33}, (SD, SDXL, SD3, LTX)),
            ({"num_inference_steps": 0}, (SD, SDXL)),
            ({"max_sequence_length": 513}, (SD3, FLUX)),
        )
    ],
)
def test_impossible_option(diffusion, options):
    plain = diffusion.plain()
    check_both_refuse(diffusion, plain, plain.but(**options))


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize("strength", [-0.5, 1.5])
@pytest.mark.parametrize("backend", TASKS[1:], ids=str)
def test_impossible_strength(diffusion, backend, strength):
    plain = diffusion.plain(backend)
    check_both_refuse(diffusion, plain, plain.but(strength=strength))


@pytest.mark.models(SDXL, SD3, FLUX)
@pytest.mark.parametrize("backend", TASKS[1:], ids=str)
def test_strength_that_leaves_no_step(diffusion, backend):
    plain = diffusion.plain(backend)
    check_refused(diffusion, plain, plain.but(strength=0.0))


@pytest.mark.models(SD)
@pytest.mark.parametrize(
    ("scheduler", "steps"), [(DDIM, 1001), (LCM, 51)], ids=["ddim-1001", "lcm-51"]
)
def test_more_steps_than_the_scheduler_has(diffusion, scheduler, steps):
    plain = diffusion.plain()
    check_both_refuse(diffusion, plain, plain.but(scheduler=scheduler, num_inference_steps=steps))


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        *cases(
            ({"negative_prompt": "dim", "guidance_scale": 1.0}, (SD, SDXL, SD3)),
            ({"negative_prompt": "dim"}, (FLUX,)),
            ({"prompt_2": "owls"}, (SD,)),
            ({"prompt_3": "bees"}, (SD, SDXL, FLUX)),
            ({"strength": 0.5}, IMAGE_MODELS),
            ({"height": 33}, (FLUX,)),
        )
    ],
)
def test_option_that_would_be_ignored(diffusion, options):
    """diffusers may let these pass. GenAI promises an error."""
    plain = diffusion.plain()
    check_refused(diffusion, plain, plain.but(**options))


UNSUPPORTED = {
    "clipping-ddim": DDIM | {"clip_sample": True},
    "thresholding-ddim": DDIM | {"thresholding": True},
    "cosine-betas": DDIM | {"beta_schedule": "squaredcos_cap_v2"},
    "karras": EULER | {"use_karras_sigmas": True},
    "exponential-sigmas": EULER | {"use_exponential_sigmas": True},
    "runge-kutta": PNDM | {"skip_prk_steps": False},
    "dpm-solver": DDIM | {"_class_name": "DPMSolverMultistepScheduler"},
}


@pytest.mark.models(SD)
@pytest.mark.parametrize("name", UNSUPPORTED)
def test_scheduler_that_genai_lacks(diffusion, name):
    """Once a release has it, move the case to the settings in models/schedulers.py."""
    plain = diffusion.plain()
    check_refused(diffusion, plain, plain.but(scheduler=UNSUPPORTED[name]))
