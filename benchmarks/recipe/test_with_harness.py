"""The cases as this project writes them."""

import runpy
from pathlib import Path

import pytest

from genai_compat.compare import assert_same_tokens, note
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import ARCHITECTURES
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import TextRequest

CASES = runpy.run_path(str(Path(__file__).with_name("cases.py")))["CASES"]


@pytest.mark.models(*ARCHITECTURES, SMOLLM2)
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
@pytest.mark.parametrize("case", CASES)
def test_case(llm, backend, case):
    prompts, options = CASES[case]
    request = TextRequest(*prompts, **options)
    # The other side takes its models from here, as it would from the Hub's cache.
    note(checkpoint=str(llm.checkpoint))
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))
