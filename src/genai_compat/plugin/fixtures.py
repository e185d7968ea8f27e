"""The fixtures. Each gives the model that the test's `models` marker names."""

import pytest

from genai_compat.models.recipe import Recipe
from genai_compat.plugin.bench import BENCH
from genai_compat.stages.lab import Lab
from genai_compat.subjects import LLM, VLM, Encoder, Tokenizer, Whisper


@pytest.fixture
def lab(pytestconfig: pytest.Config) -> Lab:
    return pytestconfig.stash[BENCH].lab


@pytest.fixture
def llm(recipe: Recipe, lab: Lab) -> LLM:
    return LLM(recipe, lab)


@pytest.fixture
def vlm(recipe: Recipe, lab: Lab) -> VLM:
    return VLM(recipe, lab)


@pytest.fixture
def whisper(recipe: Recipe, lab: Lab) -> Whisper:
    return Whisper(recipe, lab)


@pytest.fixture
def tokenizer(recipe: Recipe, lab: Lab) -> Tokenizer:
    return Tokenizer(recipe, lab)


@pytest.fixture
def encoder(recipe: Recipe, lab: Lab) -> Encoder:
    return Encoder(recipe, lab)
