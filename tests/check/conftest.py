"""Runs the tests of this folder on the model that `--model` names."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from genai_compat.errors import CompatError
from genai_compat.models.described import describe
from genai_compat.models.recipe import Recipe
from genai_compat.samples.questions import QUESTIONS

RECIPE = pytest.StashKey[Recipe]()


def pytest_addoption(parser):
    parser.addoption("--model", required=True, help="a Hub id, a checkpoint or an export")
    parser.addoption("--reference", help="the checkpoint of an export")
    parser.addoption("--weight-format", default="fp32")
    parser.addoption("--prompts", type=Path, help="a JSON list")
    parser.addoption("--trust-remote-code", action="store_true")


def pytest_configure(config):
    config.addinivalue_line("markers", "exact: holds only where the weights are not compressed")
    config.addinivalue_line("markers", "unreferenced: for an export whose checkpoint is not given")
    try:
        config.stash[RECIPE] = _recipe(config.option)
    except CompatError as error:
        pytest.exit(str(error), error.status)


def _recipe(option):
    trust = {"trust_remote_code": option.trust_remote_code}
    model = describe(option.model, **trust)
    recipe = Recipe(
        Path(model.name).name,
        model.pipeline,
        model.checkpoint,
        weight_format=option.weight_format,
        **trust,
    )
    if option.reference:
        recipe = replace(recipe, checkpoint=describe(option.reference, **trust).checkpoint)
    return replace(recipe, exported=model.name) if model.is_exported else recipe


def pytest_generate_tests(metafunc):
    recipe = metafunc.config.stash[RECIPE]
    metafunc.parametrize("recipe", [recipe], ids=[recipe.name])


def pytest_collection_modifyitems(config, items):
    recipe = config.stash[RECIPE]
    is_unreferenced = bool(recipe.exported and not config.option.reference)

    def applies(item):
        kinds = {"llm", "vlm", "whisper"}.intersection(item.fixturenames)
        return (
            kinds <= {recipe.pipeline}
            and (not kinds or bool(item.get_closest_marker("unreferenced")) == is_unreferenced)
            and (recipe.weight_format == "fp32" or not item.get_closest_marker("exact"))
        )

    items[:] = filter(applies, items)


@pytest.fixture
def prompts(pytestconfig):
    path = pytestconfig.option.prompts
    return json.loads(path.read_bytes()) if path else QUESTIONS
