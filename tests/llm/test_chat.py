import pytest

from genai_compat.compare import assert_differs, assert_same_text
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import ARCHITECTURES, LLAMA
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import ChatRequest, tool_call, tool_result

TURNS = ("My name is Ada.", "Name a fruit.", "What is my name?")
CHAT = ChatRequest(*TURNS, max_new_tokens=10)
WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}


@pytest.mark.models(*ARCHITECTURES, SMOLLM2)
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
def test_three_turns(llm, backend):
    assert_same_text(llm.reference(CHAT), llm.genai_chat(CHAT, backend))


@pytest.mark.models(LLAMA, SMOLLM2)
def test_system_prompt(llm):
    request = ChatRequest(TURNS[0], system="You are a pirate. Talk like one.", max_new_tokens=10)
    assert_differs(llm.reference(CHAT)[:1], llm.reference(request))
    assert_same_text(llm.reference(request), llm.genai_chat(request))


@pytest.mark.models(LLAMA, SMOLLM2)
@pytest.mark.requires("openvino-genai>=2025.4", reason="ChatHistory came with 2025.4")
def test_chat_history(llm):
    assert_same_text(llm.reference(CHAT), llm.genai_chat_history(CHAT))


@pytest.mark.models(LLAMA)
@pytest.mark.requires("transformers>=4.42", "openvino-genai>=2025.4", reason="tools came then")
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
def test_tools_and_their_results(llm, backend):
    def conversation(result):
        turns = "Is it warm?", tool_call("weather", city="Paris"), tool_result("weather", result)
        return ChatRequest(
            *turns, "Thanks.", system="Be brief.", tools=[WEATHER], max_new_tokens=10
        )

    request = conversation("20 degrees")
    assert_differs(llm.reference(conversation("frost")), llm.reference(request))
    assert_differs(llm.reference(request.but(tools=[])), llm.reference(request))
    assert_same_text(llm.reference(request), llm.genai_chat_history(request, backend))
