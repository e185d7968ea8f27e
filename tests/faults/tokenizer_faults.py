"""Planted faults for the tests of tokenizer shapes and chat templates."""

from catalogue import Fault, edited

ENCODING = "tests/llm/test_tokenizer_encoding.py::test_genai_against_file"
DECODING = "tests/llm/test_tokenizer_decoding.py::test_"
TEMPLATES = "tests/llm/test_chat_templates_"


def always_prepending(tokenizer):
    tokenizer["pre_tokenizer"]["prepend_scheme"] = "always"


def without_byte_fallback(tokenizer):
    tokenizer["decoder"]["decoders"].remove({"type": "ByteFallback"})


def with_the_wrong_default(config):
    for named in config["chat_template"]:
        named["name"] = {"default": "tool_use", "tool_use": "default"}[named["name"]]
        named["template"] += named["name"]


def cutting_streams(request):
    if "step" in request:
        request["rows"] = {name: row[:-1] for name, row in request["rows"].items()}


def dropping_tools(request):
    for chat in request["chats"].values():
        chat.pop("tools", None)


def without_trimming(request):
    request["template"] = request["template"].replace(" | trim", "")


FAULTS = [
    Fault(
        "metaspace-always-prepends",
        f"{ENCODING}[metaspace-first-texts]",
        "tokenizer",
        says="special-between",
        recipe=edited("tokenizer.json", always_prepending),
    ),
    Fault(
        "bytes-are-not-decoded",
        f"{DECODING}genai_against_file[like-llama2-skipping]",
        "tokenizer",
        recipe=edited("tokenizer.json", without_byte_fallback),
    ),
    Fault(
        "stream-loses-its-last-token",
        f"{DECODING}stream_of_parts_of_characters[like-gpt2]",
        "runtime",
        request=cutting_streams,
    ),
    Fault(
        "pair-is-swapped",
        "tests/llm/test_tokenizer_arguments.py::test_pairs[like-bert-two-lists]",
        "tokenizer",
        request=lambda request: request["inputs"].reverse(),
    ),
    Fault(
        "wrong-named-template",
        f"{TEMPLATES}stored.py::test_converted_with_the_tokenizer[named-templates]",
        "tokenizer",
        recipe=edited("tokenizer_config.json", with_the_wrong_default),
    ),
    Fault(
        "filter-does-nothing",
        f"{TEMPLATES}jinja.py::test_construct[like-gpt2-trim]",
        "tokenizer",
        request=without_trimming,
    ),
    Fault(
        "tools-never-reach-the-template",
        f"{TEMPLATES}real.py::test_template[like-gpt2-qwen2_5-tools]",
        "tokenizer",
        request=dropping_tools,
    ),
]
