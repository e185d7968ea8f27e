"""How text becomes a prompt: the tokenizer and the chat template."""

import pytest

from genai_compat.check.inputs import Conversation
from genai_compat.compare import assert_equal, note
from genai_compat.results.format import Fault
from genai_compat.samples.texts import AWKWARD, CONVERSATIONS

READERS = ("llm", "vlm", "embedder", "reranker")
WRITERS = ("llm", "vlm", "whisper")


def texts(question):
    inputs = question.inputs
    own = [*inputs.prompts, *(each.text for each in inputs.conversations)]
    if question.source.pipeline in ("embedder", "reranker"):
        # Both sides cut what is longer, and the tests of the values see how.
        own = [text[: question.source.truncation // 4] for text in own]
    return {name: [text] for name, text in AWKWARD.items()} | ({"yours": own} if own else {})


def conversations(question):
    """A template that never mentions tools has none to render."""
    template, own = question.source.chat_template, question.inputs.conversations
    found = {
        name: [Conversation(**each)]
        for name, each in CONVERSATIONS.items()
        if template and ("tools" in template or "tools" not in each)
    }
    return found | ({"yours": own} if own else {})


@pytest.mark.tries("tokenizer on awkward text", *READERS)
@pytest.mark.each("group", texts)
def test_tokenizer(tokenizer, question, group):
    for text in group:
        note(failing_case=repr(text[:30]))
        if question.source.tokenizer_file:
            expected = tokenizer.bare_file_tokens(text)
        else:
            expected = tokenizer.reference_tokens(text, add_special_tokens=False)
        actual = tokenizer.genai_tokens(text, add_special_tokens=False)
        assert_equal(expected, actual, Fault.TOKENIZER)


@pytest.mark.tries("tokenizer on awkward text", *READERS)
def test_special_tokens(tokenizer):
    note(failing_case="special tokens")
    assert_equal(tokenizer.reference_tokens("Hi"), tokenizer.genai_tokens("Hi"), Fault.TOKENIZER)


@pytest.mark.tries("detokenizer on awkward text", *WRITERS)
def test_detokenizer(tokenizer):
    for text in AWKWARD.values():
        note(failing_case=repr(text[:30]))
        tokens = tokenizer.faithful_tokens(text, add_special_tokens=False)
        expected = tokenizer.reference_text(tokens, skip_special_tokens=True)
        assert_equal(
            expected, tokenizer.genai_text(tokens, skip_special_tokens=True), Fault.TOKENIZER
        )


@pytest.mark.tries("chat template", "llm")
@pytest.mark.each("group", conversations)
def test_template(tokenizer, render, group, request):
    note(case=request.node.callspec.id.partition("-")[2].removeprefix("used-").replace("-", " "))
    for conversation in group:
        expected = render(conversation)
        if expected is None:
            note(word="refused by the template itself")
            continue
        tools = {"tools": conversation.tools} if conversation.tools else {}
        actual = tokenizer.genai_chat(conversation.messages, add_generation_prompt=True, **tools)
        assert_equal(expected, actual, Fault.TOKENIZER)
