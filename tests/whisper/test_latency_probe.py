import pytest

from genai_compat.compare.timings import stopwatch_problems
from genai_compat.models.tiny_whisper import WHISPER_RANDOM


@pytest.mark.models(WHISPER_RANDOM)
@pytest.mark.transformers_dependent
@pytest.mark.parametrize("library", ["pytorch", "optimum"])
@pytest.mark.parametrize("search", ["greedy", "sampling", "beams"])
def test_probe(whisper, library, search):
    assert stopwatch_problems(whisper.examine_stopwatch(library, search)) == []
