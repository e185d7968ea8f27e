import pytest

from genai_compat.compare.timings import stopwatch_problems
from genai_compat.models.tiny_vlms import LLAVA


@pytest.mark.models(LLAVA)
@pytest.mark.transformers_dependent
@pytest.mark.parametrize("library", ["pytorch", "optimum"])
@pytest.mark.parametrize("search", ["greedy", "sampling", "beams"])
def test_probe(vlm, library, search):
    assert stopwatch_problems(vlm.examine_stopwatch(library, search)) == []
