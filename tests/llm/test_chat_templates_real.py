"""The chat templates of real models. docs/tokenizers.md says where GenAI may differ."""

import pytest

from genai_compat.compare import assert_same_answers
from genai_compat.pipelines.tokenizer.calls import RAISES
from genai_compat.pipelines.tokenizer.real_templates import REAL_TEMPLATES, real_template
from genai_compat.pipelines.tokenizer.shapes import GPT2
from genai_compat.results.format import Fault
from genai_compat.samples.chats import (
    ANSWER,
    CALL,
    FOLLOW_UP,
    PICTURE,
    QUESTION,
    RESULT,
    SYSTEM,
    THOUGHT,
    TOOL,
    chat,
)

pytestmark = [
    pytest.mark.models(GPT2),
    pytest.mark.downloads,
    pytest.mark.requires("transformers>=4.45", reason="its Jinja lacks what the templates use"),
]

# Each conversation, with the words that a prompt holds only if the template has a place for it.
TEXT = {
    "plain": (chat(QUESTION), ["Köln"]),
    "system": (chat(SYSTEM, QUESTION), ["Be brief", "Köln"]),
    "turns": (chat(QUESTION, THOUGHT, FOLLOW_UP), ["Köln", "tomorrow"]),
    "closed": (chat(QUESTION, ANSWER, prompted=False), ["Köln"]),
}
TOOLS = {
    "tools": (chat(SYSTEM, QUESTION, tools=[TOOL]), ["Köln", "How far ahead"]),
    "call": (chat(QUESTION, CALL, RESULT, tools=[TOOL]), ["How far ahead", "Zürich", "Sunny"]),
    "no-thinking": (chat(QUESTION, extra_context={"enable_thinking": False}), ["Köln"]),
    "parts": (chat(PICTURE), ["Describe it"]),
}
NEEDS_TOOLS = pytest.mark.requires(
    "openvino-genai>=2025.4", reason="before, a message holds only text"
)
OVERWHELMING = pytest.mark.requires(
    "openvino-genai>=2025.3", reason="the engine before takes all memory for it, or crashes"
)
NAMES = [
    pytest.param(name, marks=OVERWHELMING) if name.startswith("olmo3_think") else name
    for name in REAL_TEMPLATES
]


def may_differ(expected, actual, words):
    """Where a template has no place for something, GenAI may find it one."""
    if expected == RAISES or "{'type': 'image'}" in expected:
        return actual.startswith(RAISES) or all(word in actual for word in words)
    kept = [word for word in words if word in expected]
    return kept != words and not actual.startswith(RAISES) and all(word in actual for word in kept)


# The tests of one template are neighbours, since GenAI keeps the last few that it has parsed.
@pytest.mark.parametrize(
    "conversations",
    [pytest.param(TEXT, id="text"), pytest.param(TOOLS, id="tools", marks=NEEDS_TOOLS)],
)
@pytest.mark.parametrize("name", NAMES)
def test_template(tokenizer, name, conversations):
    template = real_template(name, tokenizer.stages.artifacts)
    chats = {case: arguments for case, (arguments, _) in conversations.items()}
    expected = tokenizer.reference_chats(chats, template)
    actual = tokenizer.genai_chats(chats, template)
    for case, (_, words) in conversations.items():
        if may_differ(expected[case], actual[case], words):
            actual[case] = expected[case]
    assert_same_answers(expected, actual, Fault.TOKENIZER)
