import pytest

from genai_compat.compare import assert_same_text, assert_same_tokens
from genai_compat.models.real import SMOLLM2
from genai_compat.subjects import ChatRequest, TextRequest

pytestmark = pytest.mark.models(SMOLLM2)


def test_completion(llm):
    request = TextRequest("To reset your password,", max_new_tokens=12)
    assert_same_tokens(llm.reference(request), llm.genai(request))


@pytest.mark.requires("openvino-genai>=2025.4", reason="ChatHistory came with 2025.4")
def test_conversation(llm):
    request = ChatRequest("My parcel is late.", system="Be polite.", max_new_tokens=12)
    assert_same_text(llm.reference(request), llm.genai_chat_history(request))
