"""The fixtures. Each gives the model that the test's `models` marker names."""

import pytest

from genai_compat.models.recipe import Recipe
from genai_compat.plugin.context import CONTEXT
from genai_compat.stages.session import Stages
from genai_compat.subjects import LLM, VLM, Encoder, Tokenizer, Whisper


@pytest.fixture
def stages(pytestconfig: pytest.Config) -> Stages:
    return pytestconfig.stash[CONTEXT].stages


@pytest.fixture
def llm(recipe: Recipe, stages: Stages) -> LLM:
    return LLM(recipe, stages)


@pytest.fixture
def vlm(recipe: Recipe, stages: Stages) -> VLM:
    return VLM(recipe, stages)


@pytest.fixture
def whisper(recipe: Recipe, stages: Stages) -> Whisper:
    return Whisper(recipe, stages)


@pytest.fixture
def tokenizer(recipe: Recipe, stages: Stages) -> Tokenizer:
    return Tokenizer(recipe, stages)


@pytest.fixture
def encoder(recipe: Recipe, stages: Stages) -> Encoder:
    return Encoder(recipe, stages)
