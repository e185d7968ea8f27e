"""A vision-language model's answers."""

import io
from itertools import cycle

import numpy as np
import pytest
from PIL import Image

from genai_compat.compare import note
from genai_compat.models.lengths import ANSWER_TOKENS
from genai_compat.samples.pictures import flat_picture, scene
from genai_compat.samples.texts import long_text
from genai_compat.subjects import Tokenizer, Turn, VisionRequest

TOKENS = 16
SHAPES = {"square": (448, 448), "wide": (300, 700), "tall": (641, 333), "small": (60, 90)}
QUESTIONS = ("Describe this picture.", "What does the sign say?")
# The most that a template adds around the user's text.
TEMPLATE_TOKENS = 64
ONE_BEAM = {"num_beams": 1, "num_return_sequences": 1}


def pictures(question):
    own = question.inputs.pictures
    return {"yours": own} if own else {"scenes": []}


def lengths(question):
    """The template adds tokens of its own, so only the lengths that need not be exact."""
    return {str(each): each for each in question.lengths if each.side in ("beyond", "long")}


def answers(vlm, backend, requests):
    return [(request, vlm.genai(request, backend)) for request in requests]


@pytest.mark.tries("plain pictures", "vlm")
@pytest.mark.when(lambda question: question.uncompressed)
def test_shapes(vlm, backend, compare):
    """One colour, so that only the tiles and their positions matter."""
    note(case=", ".join(SHAPES))
    turns = [Turn(QUESTIONS[0], [flat_picture(*shape)]) for shape in SHAPES.values()]
    compare(answers(vlm, backend, (VisionRequest(each, max_new_tokens=8) for each in turns)), 8)


@pytest.mark.tries("a chat with two pictures", "vlm")
@pytest.mark.when(lambda question: question.uncompressed)
def test_chat(vlm, backend, compare):
    first, second = flat_picture(*SHAPES["square"]), 255 - flat_picture(*SHAPES["square"])
    request = VisionRequest(
        Turn(QUESTIONS[0], [first]), Turn("And this?", [second]), max_new_tokens=8
    )
    compare(answers(vlm, backend, [request]), 8)


@pytest.mark.tries("pictures with content", "vlm")
@pytest.mark.as_used
@pytest.mark.each("own", pictures)
def test_pictures(vlm, backend, own, question, compare):
    """GenAI resizes with other kernels than Pillow, so even in f32 an answer may drift."""
    note(case=f"{len(own)} of yours" if own else ", ".join(SHAPES))
    images = [np.asarray(Image.open(io.BytesIO(each.content))) for each in own]
    images = images or [scene(seed, *shape) for seed, shape in enumerate(SHAPES.values())]
    texts = question.inputs.prompts or QUESTIONS
    pairs = zip(range(max(len(images), len(texts))), cycle(texts), cycle(images))
    turns = [Turn(text, [image]) for _, text, image in pairs]
    requests = [VisionRequest(turn, max_new_tokens=TOKENS, **ONE_BEAM) for turn in turns]
    compare(answers(vlm, backend, requests), TOKENS, allow_drift=True)


@pytest.mark.tries("prompt lengths, about", "vlm")
@pytest.mark.as_used
@pytest.mark.each("length", lengths)
def test_length(vlm, backend, length, compare):
    note(case=str(length.tokens))
    tokenizer = Tokenizer(vlm.recipe, vlm.stages)
    tokens = tokenizer.faithful_tokens(long_text(length.tokens), add_special_tokens=False)
    kept = tokens[: length.tokens - min(TEMPLATE_TOKENS, length.tokens // 8)]
    text = tokenizer.reference_text(kept, skip_special_tokens=True)
    request = VisionRequest(Turn(text), max_new_tokens=ANSWER_TOKENS, **ONE_BEAM)
    compare(answers(vlm, backend, [request]), ANSWER_TOKENS)
