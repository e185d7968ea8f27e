"""The ways in which a chat template is stored, or given."""

import json

import pytest

from genai_compat.compare import assert_same_answers
from genai_compat.pipelines.tokenizer.shapes import GPT2, with_template
from genai_compat.results.format import Fault
from genai_compat.samples.chats import QUESTION, SYSTEM, TOOL, chat

# Line ends, tabs, quotes and brackets must survive JSON and the converted tokenizer's XML.
TEMPLATE = "{% for m in messages %}<{{ m[\"role\"] }}> é &amp;\t\n- {{ m['content'] }}{% endfor %}"
WRONG = "{% for m in messages %}wrong {{ m['content'] }}{% endfor %}"
FOR_TOOLS = "{% for tool in tools %}{{ tool.function.name }}{% endfor %}" + TEMPLATE
NAMED = [{"name": "tool_use", "template": FOR_TOOLS}, {"name": "default", "template": TEMPLATE}]
CHATS = {"chat": chat(SYSTEM, QUESTION)}

IN_CONFIG = with_template("template-in-config", TEMPLATE)
NAMED_TEMPLATES = with_template("named-templates", NAMED)
IN_JINJA_FILE = with_template("template-in-jinja-file", **{"chat_template.jinja": TEMPLATE})

needs_tools = pytest.mark.requires(
    "transformers>=4.42", "openvino-genai>=2025.4", reason="tools and further variables came then"
)


def holding(template):
    return json.dumps({"chat_template": template})


def assert_renders_alike(tokenizer, chats, template=""):
    expected = tokenizer.reference_chats(chats, template)
    assert_same_answers(expected, tokenizer.genai_chats(chats, template), Fault.TOKENIZER)


@pytest.mark.parametrize(
    "recipe",
    [
        IN_CONFIG,
        NAMED_TEMPLATES,
        pytest.param(
            IN_JINJA_FILE, marks=pytest.mark.requires("transformers>=4.47", reason="it came then")
        ),
    ],
    ids=str,
)
def test_converted_with_the_tokenizer(tokenizer):
    assert_renders_alike(tokenizer, CHATS)


@needs_tools
@pytest.mark.models(NAMED_TEMPLATES)
def test_template_named_for_tools(tokenizer):
    assert_renders_alike(tokenizer, {"chat": chat(QUESTION, tools=[TOOL])})


@needs_tools
@pytest.mark.models(IN_CONFIG)
def test_fallback_describes_the_tools(tokenizer):
    """transformers drops tools for which a template has no place. GenAI adds a system prompt."""
    chats = {"chat": chat(QUESTION, tools=[TOOL])}
    without_tools = tokenizer.reference_chats(chats)["chat"]
    prompt = tokenizer.genai_chats(chats)["chat"]
    assert "get_forecast" in prompt.removesuffix(without_tools)
    assert_same_answers(
        {"end": without_tools}, {"end": prompt[-len(without_tools) :]}, Fault.TOKENIZER
    )


CONFIG, PROCESSOR = "tokenizer_config.json", "processor_config.json"
FILES = {
    "config": {CONFIG: holding(TEMPLATE)},
    "named-in-config": {CONFIG: holding(NAMED)},
    "processor": {PROCESSOR: holding(TEMPLATE), CONFIG: holding(WRONG)},
    "processor-without-one": {PROCESSOR: "{}", CONFIG: holding(TEMPLATE)},
    "json-file": {"chat_template.json": holding(TEMPLATE), CONFIG: holding(WRONG)},
    "jinja-file": {"chat_template.jinja": TEMPLATE, CONFIG: holding(WRONG)},
}


@pytest.mark.requires("transformers>=4.44", reason="before, the graph always gets a template")
@pytest.mark.models(GPT2)
@pytest.mark.parametrize("files", FILES.values(), ids=FILES)
def test_beside_the_tokenizer(tokenizer, files):
    """As for a vision-language model, whose template belongs to its processor."""
    actual = {"chat": tokenizer.genai_chat_beside(files, CHATS["chat"])}
    assert_same_answers(tokenizer.reference_chats(CHATS, TEMPLATE), actual, Fault.TOKENIZER)


@pytest.mark.models(IN_CONFIG)
def test_given_template_serves_one_call(tokenizer):
    assert_renders_alike(tokenizer, CHATS, WRONG)
    assert_renders_alike(tokenizer, CHATS)


@pytest.mark.models(IN_CONFIG)
def test_set_chat_template(tokenizer):
    def render_after_setting(pipeline, template, arguments):
        pipeline.apply_chat_template(**arguments)
        pipeline.set_chat_template(template)
        return {"chat": pipeline.apply_chat_template(**arguments)}

    actual = tokenizer.in_runtime(render_after_setting, WRONG, CHATS["chat"])
    assert_same_answers(tokenizer.reference_chats(CHATS, WRONG), actual, Fault.TOKENIZER)


@needs_tools
@pytest.mark.models(GPT2)
@pytest.mark.parametrize("value", ["é", 0, 1.5, False], ids=["text", "zero", "float", "false"])
def test_extra_context(tokenizer, value):
    template = "{% if style is defined %}{{ style }}{% endif %}" + TEMPLATE
    chats = {"with": chat(QUESTION, extra_context={"style": value}), "without": chat(QUESTION)}
    assert len(set(tokenizer.reference_chats(chats, template).values())) == 2
    assert_renders_alike(tokenizer, chats, template)


@needs_tools
@pytest.mark.models(GPT2)
def test_chat_history_brings_its_tools_and_context(tokenizer):
    def render_history(pipeline, template, arguments):
        import openvino_genai

        history = openvino_genai.ChatHistory(arguments["history"])
        history.set_tools(arguments["tools"])
        history.set_extra_context(arguments["extra_context"])
        return {"chat": pipeline.apply_chat_template(history, True, template)}

    arguments = chat(QUESTION, tools=[TOOL], extra_context={"style": "terse"})
    template = "{{ style }}" + FOR_TOOLS
    expected = tokenizer.reference_chats({"chat": arguments}, template)
    actual = tokenizer.in_runtime(render_history, template, arguments)
    assert_same_answers(expected, actual, Fault.TOKENIZER)
