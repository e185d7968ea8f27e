"""Prompts at and past the lengths of the text encoders, and unusual ones."""

import pytest

from genai_compat.models.tiny_diffusion import FLUX, IMAGE_MODELS, LTX, SD3, SDXL

T5_PROMPT = {SD3: "prompt_3", FLUX: "prompt_2", LTX: "prompt"}


def of_length(tokens):
    """A prompt of that many tokens, before the special ones."""
    return " ".join(["ab"] * (tokens // 2) + ["a"] * (tokens % 2))


@pytest.mark.models(*IMAGE_MODELS)
@pytest.mark.parametrize("tokens", [75, 76, 200])
def test_long_prompt_for_clip(diffusion, recipe, tokens):
    """75 fit between the start token and the end token."""
    plain = diffusion.plain()
    if recipe in T5_PROMPT:
        plain = plain.but(**{T5_PROMPT[recipe]: plain.prompt})
    diffusion.assert_agrees(plain.but(prompt=of_length(tokens)), unlike=plain)


@pytest.mark.models(*T5_PROMPT)
@pytest.mark.parametrize("tokens", [15, 16, 200])
def test_long_prompt_for_t5(diffusion, recipe, tokens):
    """15 fit before the end token, with a `max_sequence_length` of 16."""
    plain = diffusion.plain()
    diffusion.assert_agrees(plain.but(**{T5_PROMPT[recipe]: of_length(tokens)}), unlike=plain)


@pytest.mark.models(*IMAGE_MODELS, LTX)
@pytest.mark.parametrize("prompt", ["", "A Hen, 2.", "wow! ok"], ids=["empty", "capitals", "bang"])
def test_unusual_prompt(diffusion, prompt):
    """The second CLIP tokenizer of SDXL and SD3 pads with "!"."""
    plain = diffusion.plain()
    diffusion.assert_agrees(plain.but(prompt=prompt), unlike=plain)


@pytest.mark.models(SDXL)
def test_empty_negative_prompt(diffusion):
    """It is encoded, whereas no negative prompt stands for zeros."""
    plain = diffusion.plain()
    diffusion.assert_agrees(plain.but(negative_prompt=""), unlike=plain)


@pytest.mark.models(SDXL)
def test_second_negative_prompt(diffusion):
    """SDXL reads it only beside a first one."""
    plain = diffusion.plain().but(negative_prompt="dim")
    diffusion.assert_agrees(plain.but(negative_prompt_2="blurred"), unlike=plain)


@pytest.mark.models(LTX)
def test_negative_prompt_without_guidance(diffusion):
    """Both libraries ignore it for a video. For a picture, GenAI refuses it."""
    guided = diffusion.plain().but(negative_prompt="dim")
    diffusion.assert_agrees(guided.but(guidance_scale=1.0), unlike=guided)
