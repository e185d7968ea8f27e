from dataclasses import replace

import pytest

from genai_compat.compare import assert_differs, assert_same_text
from genai_compat.compare.margins import RESIZED
from genai_compat.models.tiny_vlms import VLMS
from genai_compat.samples.pictures import picture
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import Turn, VisionRequest

pytestmark = [
    pytest.mark.models(*VLMS),
    pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str),
]

SIZES = {"small": (48, 48), "large": (200, 200), "wide": (61, 90), "tall": (150, 41)}


def about(*images):
    return VisionRequest(Turn("What is this?", images), max_new_tokens=16)


def test_no_image(vlm, backend):
    assert_same_text(vlm.reference(about()), vlm.genai(about(), backend))


def test_one_image(vlm, backend):
    request = about(picture(1))
    assert_differs(vlm.reference(about(picture(2))), vlm.reference(request))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


def test_two_images_in_order(vlm, backend):
    request = about(picture(1), picture(2))
    assert_differs(vlm.reference(about(picture(2), picture(1))), vlm.reference(request))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


@pytest.mark.parametrize("size", SIZES.values(), ids=SIZES)
def test_resized_image(vlm, backend, size):
    request = about(picture(3, *size))
    assert_same_text(vlm.reference(request), replace(vlm.genai(request, backend), margin=RESIZED))


def test_chat(vlm, backend):
    turns = Turn("What is this?", [picture(1)]), Turn("Why?"), Turn("And this?", [picture(2)])
    request = VisionRequest(*turns, max_new_tokens=8)
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))
