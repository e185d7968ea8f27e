"""A few short tests for each vision type that test_images.py does not go through."""

import pytest

from genai_compat.compare import assert_differs, assert_same_text
from genai_compat.models.tiny_gemma_vlms import GEMMA3N, GEMMA4, GEMMA4_EXPERTS, GEMMA4_UNIFIED
from genai_compat.models.tiny_omni import QWEN3_OMNI
from genai_compat.models.tiny_recent_vlms import DEEPSEEK_OCR2, MUSE_GLIMMER, QWEN3_5, QWEN3_5_MOE
from genai_compat.models.tiny_vlms import LLAVA_NEXT_VIDEO, QWEN3_VL
from genai_compat.samples.pictures import flat_picture, picture, video
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import Turn, VisionRequest

WITH_VIDEO = (
    *(LLAVA_NEXT_VIDEO, GEMMA4, GEMMA4_EXPERTS, GEMMA4_UNIFIED),
    *(QWEN3_5, QWEN3_5_MOE, QWEN3_OMNI, MUSE_GLIMMER),
)
# DeepSeek-OCR 2 takes exactly one picture.
CONVERSING = (*WITH_VIDEO, GEMMA3N)

pytestmark = [
    pytest.mark.models(*CONVERSING, DEEPSEEK_OCR2),
    pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str),
]


def about(*images, videos=()):
    return VisionRequest(Turn("What is this?", images, videos), max_new_tokens=12)


@pytest.mark.models(*CONVERSING)
def test_no_image(vlm, backend):
    assert_same_text(vlm.reference(about()), vlm.genai(about(), backend))


def test_one_image(vlm, backend):
    request = about(picture(1))
    assert_differs(vlm.reference(about(picture(2))), vlm.reference(request))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


@pytest.mark.models(*CONVERSING)
def test_two_images(vlm, backend):
    wide, tall = picture(1, 64, 256), picture(2, 256, 64)
    assert_differs(vlm.reference(about(tall, wide)), vlm.reference(about(wide, tall)))
    assert_same_text(vlm.reference(about(wide, tall)), vlm.genai(about(wide, tall), backend))


@pytest.mark.parametrize("size", [(62, 90), (900, 41)], ids=["odd", "strip"])
def test_resized_geometry(vlm, backend, size):
    request = about(flat_picture(*size))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


# For the others, GenAI or transformers resizes with another kernel than Pillow's by design.
@pytest.mark.models(LLAVA_NEXT_VIDEO, GEMMA3N, GEMMA4, DEEPSEEK_OCR2)
def test_resized_content(vlm, backend):
    request = about(picture(3, 500, 830))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


@pytest.mark.models(*CONVERSING)
def test_chat(vlm, backend):
    turns = Turn("What is this?", [picture(1)]), Turn("Why?"), Turn("And this?", [picture(2)])
    request = VisionRequest(*turns, max_new_tokens=6)
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))


@pytest.mark.models(*WITH_VIDEO, QWEN3_VL)
def test_video(vlm, backend):
    # Frames of a size that the model takes as they are.
    frames = video(1)[:, :64, :64] if vlm.recipe is LLAVA_NEXT_VIDEO else video(1)
    request = about(videos=[frames])
    assert_differs(vlm.reference(about(videos=[frames[::-1]])), vlm.reference(request))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))
