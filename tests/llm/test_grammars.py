"""A grammar with few sentences, against a reference that may choose only among them."""

from dataclasses import dataclass
from itertools import product

import pytest

from genai_compat.compare import assert_same_cases
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.stages.calls import call
from genai_compat.stages.workers.hf_text import generate

pytestmark = pytest.mark.models(LLAMA)

PROMPTS = ["Hi", "1, 2,", "Once upon a time", "Why?"]
PAIRS = [f"{digit}-{word}" for digit, word in product("0123456789", ["red", "green", "the"])]
EBNF = 'root ::= digit "-" word\ndigit ::= [0-9]\nword ::= "red" | "green" | "the"'
REGEX = "[0-9]-(red|green|the)"
TAGS = [(f"<f={name}>", ("Regex", "[0-9]"), "</f>") for name in "ab"]
TAGGED = [f"<f={name}>{digit}</f>" for name, digit in product("ab", range(10))]


def since(release):
    return pytest.mark.requires(f"openvino-genai>={release}", reason=f"it came with {release}")


def structural(name, tag, sentences):
    """A tuple stands for the class of `StructuredOutputConfig` that it names, with arguments."""
    return pytest.param({"structural_tags_config": tag}, sentences, id=name, marks=since("2025.4"))


WORDS = ("Union", ("ConstString", "red"), ("Regex", "green|the"))
GRAMMARS = [
    pytest.param({"regex": REGEX}, PAIRS, id="regex", marks=since("2025.3")),
    pytest.param({"grammar": EBNF}, PAIRS, id="ebnf", marks=since("2025.3")),
    pytest.param(
        {"json_schema": '{"enum": [1, 22, "x", null]}'},
        ["1", "22", '"x"', "null"],
        id="json-schema",
        marks=since("2025.3"),
    ),
    structural("concat", ("Concat", ("EBNF", 'root ::= [0-9] "-"'), WORDS), PAIRS),
    structural(
        "tag", ("Tag", "<a>", ("JSONSchema", '{"enum": [1, 2]}'), "</a>"), ["<a>1</a>", "<a>2</a>"]
    ),
    structural(
        "triggered", ("TriggeredTags", ["<f="], [("Tag", *tag) for tag in TAGS], True, True), TAGGED
    ),
    structural(
        "separated", ("TagsWithSeparator", [("Tag", *tag) for tag in TAGS], ",", True, True), TAGGED
    ),
]


def choose_among(model, tokenizer, prompts, sentences):
    """Greedy decoding, in which a token is allowed if some sentence goes on with it."""
    pieces = [tokenizer.decode([token]) for token in range(len(tokenizer))]

    def allowed(_row, ids):
        said = tokenizer.decode(ids[start:])
        fitting = [
            token
            for token, piece in enumerate(pieces)
            if any(sentence.startswith(said + piece) for sentence in sentences)
        ]
        return fitting + [tokenizer.eos_token_id] * (said in sentences)

    arguments = {"max_new_tokens": 20, "do_sample": False, "prefix_allowed_tokens_fn": allowed}
    rows = []
    for prompt in prompts:
        inputs = tokenizer(prompt, return_tensors="pt", return_token_type_ids=False)
        start = inputs["input_ids"].shape[1]
        rows += generate(model, tokenizer, inputs, arguments, {})
    return rows


@dataclass
class Choice:
    sentences: list

    def ask(self, witness):
        return call(choose_among, witness.model, witness.tokenizer, PROMPTS, self.sentences)


def follow(pipe, fields, options):
    import openvino_genai as genai

    def built(value):
        if not isinstance(value, list | tuple):
            return value
        parts = list(map(built, value))
        kind = getattr(genai.StructuredOutputConfig, str(value[0]), None)
        return kind(*parts[1:]) if kind else parts

    structure = genai.StructuredOutputConfig()
    for name, value in fields.items():
        setattr(structure, name, built(value))
    options = options | {"max_new_tokens": 20, "apply_chat_template": False}
    texts = pipe.generate(PROMPTS, structured_output_config=structure, **options).texts
    return dict(zip(PROMPTS, texts, strict=True))


@pytest.mark.parametrize(("fields", "sentences"), GRAMMARS)
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
def test_grammar(llm, backend, fields, sentences):
    rows = llm.reference(Choice(sentences))
    expected = {prompt: row.text for prompt, row in zip(PROMPTS, rows, strict=True)}
    for options in ({}, {"do_sample": True, "top_k": 1}):
        answers = llm.on_shared_pipeline(follow, fields, options, backend=backend)
        assert_same_cases(expected, answers)
