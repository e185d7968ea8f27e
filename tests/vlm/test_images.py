import pytest

from genai_compat.compare import assert_differs, assert_same_text
from genai_compat.models.tiny_vlms import LLAVA, LLAVA_NEXT, QWEN_VLMS, VLMS
from genai_compat.samples.pictures import flat_picture, picture
from genai_compat.stages.backends import PAGED, STATEFUL
from genai_compat.subjects import Turn, VisionRequest

HAS_PAGED = pytest.mark.requires("openvino-genai>=2025.1", reason="paged VLMs came with 2025.1")

pytestmark = [
    pytest.mark.models(*VLMS),
    pytest.mark.parametrize("backend", [STATEFUL, pytest.param(PAGED, marks=HAS_PAGED)], ids=str),
]


def about(*images):
    return VisionRequest(Turn("What is this?", images), max_new_tokens=16)


def test_no_image(vlm, backend):
    assert_same_text(vlm.reference(about()), vlm.genai(about(), backend))


def test_one_image(vlm, backend):
    request = about(picture(1))
    assert_differs(vlm.reference(about(picture(2))), vlm.reference(request))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


def test_two_images_in_order(vlm, backend):
    requests = about(picture(1), picture(2)), about(picture(2), picture(1))
    assert_differs(*map(vlm.reference, requests))
    for request in requests:
        assert_same_text(vlm.reference(request), vlm.genai(request, backend))


@pytest.mark.parametrize("size", [(96, 192), (192, 64)], ids=["wide", "tall"])
def test_aspect_ratio(vlm, backend, size):
    request = about(picture(3, *size))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


@pytest.mark.parametrize("size", [(48, 48), (62, 90)], ids=["small-square", "odd"])
def test_resized_geometry(vlm, backend, size):
    request = about(flat_picture(*size))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


@pytest.mark.models(LLAVA, LLAVA_NEXT)
@pytest.mark.requires(
    "openvino-genai>=2026.0", reason="earlier releases read past the picture, and answer at random"
)
def test_side_that_rounds_below_the_crop(vlm, backend):
    """In 32-bit floats, 61 * (128 / 61) is less than 128."""
    request = about(flat_picture(61, 90))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


# For Qwen models GenAI resizes inside the graph, with another kernel than Pillow's by design.
@pytest.mark.models(*(recipe for recipe in VLMS if recipe not in QWEN_VLMS))
def test_resized_content(vlm, backend):
    request = about(picture(3, 200, 200))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


def test_chat(vlm, backend):
    turns = Turn("What is this?", [picture(1)]), Turn("Why?"), Turn("And this?", [picture(2)])
    request = VisionRequest(*turns, max_new_tokens=8)
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))
