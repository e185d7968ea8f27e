import pytest

from genai_compat.compare import assert_equal
from genai_compat.models.real import BYTE_LEVEL_BPE
from genai_compat.results.format import Fault

pytestmark = pytest.mark.models(BYTE_LEVEL_BPE)

QUESTION = {"role": "user", "content": 'Wie "warm" ist es in Köln? {{ not a template }}'}
CONVERSATIONS = {
    "one-turn": [QUESTION],
    "system": [{"role": "system", "content": "Be brief."}, QUESTION],
    "three-turns": [QUESTION, {"role": "assistant", "content": " 20\n"}, QUESTION],
}
TOOL = {
    "type": "function",
    "function": {
        "name": "weather",
        "description": "Temperature in °C",
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}},
    },
}
TOOL_TEMPLATE = (
    "{% for tool in tools %}{{ tool | tojson }}\n{% endfor %}"
    "{% for message in messages %}{{ message.role | upper }}: {{ message.content }}{% endfor %}"
)


@pytest.mark.parametrize("messages", CONVERSATIONS.values(), ids=CONVERSATIONS)
@pytest.mark.parametrize("prompted", [True, False], ids=["prompted", "closed"])
def test_own_template(tokenizer, messages, prompted):
    expected = tokenizer.reference_chat(messages, add_generation_prompt=prompted)
    actual = tokenizer.genai_chat(messages, add_generation_prompt=prompted)
    assert_equal(expected, actual, Fault.TOKENIZER)


@pytest.mark.requires("transformers>=4.42", "openvino-genai>=2025.4", reason="tools came then")
def test_tools(tokenizer):
    options = {"add_generation_prompt": True, "tools": [TOOL], "chat_template": TOOL_TEMPLATE}
    expected = tokenizer.reference_chat([QUESTION], **options)
    assert "weather" in expected
    assert_equal(expected, tokenizer.genai_chat([QUESTION], **options), Fault.TOKENIZER)
