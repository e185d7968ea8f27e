"""Callbacks that watch, stop or raise, and errors beside a callback."""

import time
from contextlib import suppress

import pytest

from genai_compat.compare import assert_equal, assert_same_pictures
from genai_compat.models.tiny_diffusion import IMAGE_MODELS, LTX, SD
from genai_compat.pipelines.diffusion.calls import generate, tensor_for
from genai_compat.results.format import Fault

MODELS = (*IMAGE_MODELS, LTX)


def watched(pipe, prompt, pictures, options, seed, pause):
    """The picture, and the step and the number of steps of each call of the callback."""
    calls = []

    def watch(step, steps, _latent):
        calls.append([step, steps])
        time.sleep(pause * (step == 0))
        return False

    return generate(pipe, prompt, pictures, options | {"callback": watch}, seed), calls


@pytest.mark.models(*MODELS)
def test_watching(diffusion, recipe):
    request = diffusion.plain().but(num_inference_steps=13)
    actual, calls = diffusion.genai_through(watched, request, 0)
    assert_same_pictures(diffusion.reference(request), actual)
    # PNDM takes its second step twice. The last calls may be lost, as the next test shows.
    steps = 13 + (recipe is SD)
    assert_equal([[step, steps] for step in range(len(calls) or 1)], calls, Fault.RUNTIME)


@pytest.mark.models(SD)
def test_slow_callback_sees_each_step(diffusion):
    _, calls = diffusion.genai_through(watched, diffusion.plain().but(num_inference_steps=2), 1)
    assert_equal([[0, 3], [1, 3], [2, 3]], calls, Fault.RUNTIME)


def stopped_at_once(pipe, prompt, pictures, options, seed):
    """The steps that the callback saw, whether a picture came, and the next request's picture."""
    steps = []
    stopping = {"num_inference_steps": 500, "callback": lambda step, *_: not steps.append(step)}
    tensor = tensor_for(pipe, prompt, pictures, options | stopping, seed)
    return [steps, len(tensor.shape) > 0], generate(pipe, prompt, pictures, options, seed)


@pytest.mark.models(*MODELS)
def test_stopping(diffusion):
    request = diffusion.plain()
    stopped, actual = diffusion.genai_through(stopped_at_once, request)
    assert_equal([[0], False], stopped, Fault.RUNTIME)
    assert_same_pictures(diffusion.reference(request), actual)


def after_a_callback_that_raises(pipe, prompt, pictures, options, seed):
    raising = {"num_inference_steps": 500, "callback": lambda *_: 1 / 0}
    with suppress(ZeroDivisionError):
        return generate(pipe, prompt, pictures, options | raising, seed)
    return generate(pipe, prompt, pictures, options, seed)


@pytest.mark.models(SD)
def test_callback_that_raises(diffusion):
    """The exception reaches the caller, as in diffusers, and the pipeline goes on working."""
    request = diffusion.plain()
    actual = diffusion.genai_through(after_a_callback_that_raises, request)
    assert_same_pictures(diffusion.reference(request), actual)


def after_an_error_beside_a_callback(pipe, prompt, pictures, options, seed):
    import openvino_genai

    class Broken(openvino_genai.Generator):
        def randn_tensor(self, _shape):
            raise LookupError("no noise")

    failing = {"generator": Broken(), "callback": lambda *_: False}
    with suppress(LookupError):
        return generate(pipe, prompt, pictures, options | failing, None)
    return generate(pipe, prompt, pictures, options, seed)


@pytest.mark.models(SD, LTX)
def test_error_beside_a_callback(diffusion):
    request = diffusion.plain()
    # Some releases hang here.
    with diffusion.stages.runtime.waiting_at_most(10):
        actual = diffusion.genai_through(after_an_error_beside_a_callback, request)
    assert_same_pictures(diffusion.reference(request), actual)
