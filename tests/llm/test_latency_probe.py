import pytest

from genai_compat.compare.timings import stopwatch_problems
from genai_compat.models.tiny_llms import LLAMA


@pytest.mark.models(LLAMA)
@pytest.mark.transformers_dependent
@pytest.mark.parametrize("library", ["pytorch", "optimum"])
@pytest.mark.parametrize("search", ["greedy", "sampling", "beams"])
def test_probe(llm, library, search):
    assert stopwatch_problems(llm.examine_stopwatch(library, search)) == []
