"""An architecture that the bundled suite lacks, and a GenAI feature that the fixtures lack."""

import pytest

from genai_compat.compare import assert_equal
from genai_compat.models.tiny_llms import GROUPED, tiny_llm
from genai_compat.plugin.core_checks import core_checks
from genai_compat.results.format import Fault
from genai_compat.subjects import TextRequest

OLMO = tiny_llm("olmo", GROUPED)

TestOlmo = core_checks(OLMO)


def token_counts(pipe, prompt):
    import openvino_genai

    config = openvino_genai.GenerationConfig(max_new_tokens=5, apply_chat_template=False)
    metrics = pipe.generate([prompt], config).perf_metrics
    return [metrics.get_num_input_tokens(), metrics.get_num_generated_tokens()]


@pytest.mark.models(OLMO)
def test_token_counts(llm):
    (row,) = llm.reference(TextRequest("Hello", max_new_tokens=5))
    expected = [len(row.prompt_tokens), len(row.tokens)]
    assert_equal(expected, llm.in_runtime(token_counts, "Hello"), Fault.RUNTIME)
