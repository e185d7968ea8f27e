import pytest

from genai_compat.compare import assert_differs, assert_same_text
from genai_compat.models.tiny_vlms import VIDEO_VLMS
from genai_compat.samples.pictures import video
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import Turn, VisionRequest


def about(frames):
    return VisionRequest(Turn("What happens?", videos=[frames]), max_new_tokens=16)


@pytest.mark.models(*VIDEO_VLMS)
@pytest.mark.requires("openvino-genai>=2025.4", reason="video input came with 2025.4")
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
def test_video(vlm, backend):
    request = about(video(1))
    assert_differs(vlm.reference(about(video(1)[::-1])), vlm.reference(request))
    assert_same_text(vlm.reference(request), vlm.genai(request, backend))
