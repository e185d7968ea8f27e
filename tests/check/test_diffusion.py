"""A diffusion model's pictures or videos, in the task that its model_index.json names."""

import numpy as np
import pytest

from genai_compat.check import diffusion as asked
from genai_compat.compare import assert_same_pictures, note
from genai_compat.compare.pictures import assert_pictures_within_rounding
from genai_compat.models.diffusers_folders import PIPELINES, input_pictures
from genai_compat.samples.pictures import mask, scene
from genai_compat.subjects import PictureRequest


def request_for(question, prompt):
    source = question.source
    request = PictureRequest(prompt, asked.options(source)).but(num_inference_steps=asked.STEPS)
    if count := input_pictures(source.model_type):
        # At the size that the VAE was trained on, which GenAI and diffusers then leave alone.
        side = source.read("vae/config.json").get("sample_size", 512)
        pictures = (scene(0, side, side), mask(side, side))[:count]
        return request.but(pictures=pictures, height=side, width=side)
    return request


@pytest.mark.tries("prompts", *PIPELINES)
@pytest.mark.as_used
def test_prompts(diffusion, backend, question, is_exact):
    prompts = question.inputs.prompts or asked.PROMPTS
    note(case=f"{len(prompts)}{' of yours' * bool(question.inputs.prompts)}")
    requests = [request_for(question, prompt) for prompt in prompts]
    pairs = [(diffusion.reference(each), diffusion.genai(each, backend)) for each in requests]
    if is_exact:
        for expected, actual in pairs:
            assert_same_pictures(expected, actual)
    else:
        assert_pictures_within_rounding(pairs, list(map(diffusion.rounded, requests)))


@pytest.mark.tries("a prompt", *PIPELINES)
@pytest.mark.unreferenced
@pytest.mark.as_used
def test_paints(diffusion, backend, question):
    note(word="answers")
    assert np.ptp(diffusion.genai(request_for(question, asked.PROMPTS[0]), backend))
