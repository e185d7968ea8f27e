import json
import re

import pytest

from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.subjects import TextRequest

pytestmark = [
    pytest.mark.models(LLAMA, SMOLLM2),
    pytest.mark.requires("openvino-genai>=2025.3", reason="structured output came with 2025.3"),
]

PLAIN = TextRequest("Once upon a time", max_new_tokens=16)


def test_regex(llm):
    pattern = "[0-9]{3}-(red|green)"
    assert not re.fullmatch(pattern, llm.reference(PLAIN)[0].text)
    (text,) = llm.genai_strings(PLAIN.but(structured_output_config={"regex": pattern})).texts
    assert re.fullmatch(pattern, text)


def test_json_schema(llm):
    schema = {
        "type": "object",
        "properties": {"colour": {"enum": ["red", "green"]}},
        "required": ["colour"],
        "additionalProperties": False,
    }
    structure = {"json_schema": json.dumps(schema)}
    request = PLAIN.but(structured_output_config=structure, max_new_tokens=200)
    (text,) = llm.genai_strings(request).texts
    assert json.loads(text) in ({"colour": "red"}, {"colour": "green"})
