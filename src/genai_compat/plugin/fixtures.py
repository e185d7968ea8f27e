"""The fixtures. Each pipeline has one, which gives the model that the `models` marker names."""

from collections.abc import Iterator

import pytest

from genai_compat.models.recipe import Recipe
from genai_compat.pipelines import PIPELINES, pipeline_named
from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.subject import Subject, subject_class
from genai_compat.plugin.context import CONTEXT
from genai_compat.stages.session import Stages


@pytest.fixture
def stages(pytestconfig: pytest.Config) -> Iterator[Stages]:
    """The three stages, for a test that needs more than a model's fixture."""
    found = pytestconfig.stash[CONTEXT].stages
    yield found
    found.runtime.retire_changed()


def _fixture_of(pipeline: Pipeline) -> object:
    def subject(recipe: Recipe, stages: Stages) -> Subject:
        fitting = pipeline_named(recipe.pipeline).fixture
        # Every model has a tokenizer.
        if pipeline.fixture not in (fitting, "tokenizer"):
            raise TypeError(
                f"{recipe.name} needs the fixture `{fitting}`, not `{pipeline.fixture}`."
            )
        return subject_class(pipeline.name)(recipe, stages)

    subject.__doc__ = subject_class(pipeline.name).__doc__
    return pytest.fixture(subject, name=pipeline.fixture)


globals().update({pipeline.fixture: _fixture_of(pipeline) for pipeline in PIPELINES.values()})
