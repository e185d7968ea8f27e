"""Parsers of reasoning and of tool calls, on whole texts and on streams cut in every way."""

import json

import pytest

from genai_compat.compare import assert_same_cases
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.stages.backends import ATTENTION_BACKENDS

pytestmark = [
    pytest.mark.models(LLAMA),
    pytest.mark.requires("openvino-genai>=2025.4", reason="parsers came with 2025.4"),
]

THINK = ("<think>", "</think>")
# Each is some reasoning and the answer after it.
PARTS = [("2 + 2", "It is 4."), ("", "Yes"), ("a < b </ c\n", "\n\nSo <b>"), ("größer 猫", "")]


def switches(expects_open, keeps, tags=THINK):
    return {
        "expect_open_tag": expects_open,
        "keep_original_content": keeps,
        "open_tag": tags[0],
        "close_tag": tags[1],
    }


# The class without its ending, its arguments, and what these amount to.
REASONERS = {
    "open-keep": ("Reasoning", switches(True, True), None),
    "open-strip": ("Reasoning", switches(True, False), None),
    "opened-keep": ("Reasoning", switches(False, True), None),
    "opened-strip": ("Reasoning", switches(False, False), None),
    "own-tags": ("Reasoning", switches(True, False, ("[[", "]]")), None),
    "defaults": ("Reasoning", {}, switches(True, True)),
    "phi4": ("Phi4Reasoning", {}, switches(True, True)),
    "deepseek-r1": ("DeepSeekR1Reasoning", {}, switches(False, True)),
}


def messages(name):
    """Each text, with the message that the parser is to make of it."""
    meaning = REASONERS[name][1] or REASONERS[name][2]
    opening = meaning["open_tag"] if meaning["expect_open_tag"] else ""
    found = {}
    for reasoning, answer in PARTS:
        text = f"{opening}{reasoning}{meaning['close_tag']}{answer}"
        content = text if meaning["keep_original_content"] else answer
        found[text] = {"content": content, "reasoning_content": reasoning}
    return found


def parse_whole(_pipe, kind, arguments, texts):
    import openvino_genai as genai

    parser, parsed = getattr(genai, kind)(**arguments), {text: {"content": text} for text in texts}
    for message in parsed.values():
        parser.parse(message)
    return parsed


@pytest.mark.parametrize("name", REASONERS)
def test_reasoning(llm, name):
    (kind, arguments, *_), expected = REASONERS[name], messages(name)
    parsed = llm.on_shared_pipeline(parse_whole, f"{kind}Parser", arguments, list(expected))
    assert_same_cases(expected, parsed)


def parse_chunks(_pipe, kind, arguments, streams):
    """One parser serves all the streams, and is reset after each."""
    import openvino_genai as genai

    parser, parsed = getattr(genai, kind)(**arguments), {}
    for label, chunks in streams.items():
        parsed[label] = {"content": "", "reasoning_content": ""}
        for chunk in chunks:
            delta = {}
            parsed[label]["content"] += parser.parse(delta, chunk)
            parsed[label]["reasoning_content"] += delta.get("reasoning_content", "")
        parser.reset()
    return parsed


def assert_streams(llm, name, cuts, wanted):
    streams = {"|".join(chunks): chunks for text in wanted for chunks in cuts(text)}
    expected = {label: wanted["".join(chunks)] for label, chunks in streams.items()}
    kind, arguments, *_ = REASONERS[name]
    parsed = llm.on_shared_pipeline(parse_chunks, f"{kind}IncrementalParser", arguments, streams)
    assert_same_cases(expected, parsed)


def of_equal_length(text):
    return [[text[at : at + size] for at in range(0, len(text), size)] for size in (1, len(text))]


def in_two(text):
    return [[text[:at], text[at:]] for at in range(1, len(text))]


@pytest.mark.parametrize("name", REASONERS)
def test_reasoning_in_a_stream(llm, name):
    assert_streams(llm, name, of_equal_length, messages(name))


@pytest.mark.parametrize("name", ["open-keep", "open-strip", "opened-keep", "opened-strip"])
def test_reasoning_cut_anywhere(llm, name):
    assert_streams(llm, name, in_two, dict(list(messages(name).items())[:1]))


def test_an_answer_without_reasoning(llm):
    expected = {"Just 4.": {"content": "Just 4.", "reasoning_content": ""}}
    assert_same_cases(
        expected, llm.on_shared_pipeline(parse_whole, "ReasoningParser", {}, list(expected))
    )


def test_a_stream_without_reasoning(llm):
    wanted = {"Just 4.": {"content": "Just 4.", "reasoning_content": ""}}
    assert_streams(llm, "defaults", of_equal_length, wanted)


def calling(name, **arguments):
    return {"name": name, "arguments": arguments}


NESTED = {"name": "add", "parameters": {"terms": [1, 2.5], "note": "a } in Köln", "more": None}}
TOOL_CALLS = {
    "json": ("Json", json.dumps(NESTED), [NESTED]),
    "json-amid-text": ("Json", f"Let me see. {json.dumps(NESTED)} Done.", [NESTED]),
    "json-none": ("Json", "No tool is needed.", None),
    "pythonic": (
        "Pythonic",
        '[weather(city="New York, NY", unit="C")]',
        [calling("weather", city="New York, NY", unit="C")],
    ),
    "pythonic-single-quotes": ("Pythonic", "[weather(unit='C')]", [calling("weather", unit="C")]),
    "pythonic-none": ("Pythonic", "No tool is needed.", None),
}


@pytest.mark.parametrize("name", TOOL_CALLS)
def test_tool_calls(llm, name):
    style, text, calls = TOOL_CALLS[name]
    parsed = llm.on_shared_pipeline(parse_whole, f"Llama3{style}ToolParser", {}, [text])
    assert_same_cases({"content": text} | ({"tool_calls": calls} if calls else {}), parsed[text])


def parse_an_answer(pipe):
    """A grammar dictates the answer, so that a random model has something to parse."""
    import openvino_genai as genai

    class Shouting(genai.Parser):
        def parse(self, message):
            message["loud"] = message["content"].upper()

    class Listener(genai.TextParserStreamer):
        def write(self, _message):
            return genai.StreamingStatus.RUNNING

    config = pipe.get_generation_config()
    config.max_new_tokens = 40
    config.structured_output_config = genai.StructuredOutputConfig(regex="<think>hm</think>four")
    whole = [genai.ReasoningParser(keep_original_content=False), Shouting()]
    incremental = [genai.ReasoningIncrementalParser(keep_original_content=False)]
    listener = Listener(pipe.get_tokenizer(), incremental)
    pipe.generate(["Hi"], config, listener)
    config.parsers = whole
    return {
        "config": pipe.generate(["Hi", "Ho"], config).parsed,
        "streamer": listener.get_parsed_message(),
    }


@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
def test_parsers_in_generate(llm, backend):
    message = {"content": "four", "reasoning_content": "hm"}
    expected = {"config": [message | {"loud": "FOUR"}] * 2, "streamer": message}
    assert_same_cases(expected, llm.on_shared_pipeline(parse_an_answer, backend=backend))
