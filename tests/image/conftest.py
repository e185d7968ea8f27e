"""Some tasks came to a model later than the model came to GenAI."""

import pytest

from genai_compat.pipelines.diffusion.backends import TASKS
from genai_compat.pipelines.diffusion.oracle import PICTURES_SINCE
from genai_compat.plugin.markers import recipe_of
from genai_compat.stages.backends import Backend

TAKE_PICTURES = [task.properties["class"] for task in TASKS[1:]]


def pytest_itemcollected(item):
    recipe = recipe_of(item)
    if not (since := recipe and PICTURES_SINCE.get(recipe.name)):
        return
    backends = [each for each in item.callspec.params.values() if isinstance(each, Backend)]
    if any(value in TAKE_PICTURES for each in backends for value in each.properties.values()):
        reason = f"this model takes pictures from {since}"
        item.add_marker(pytest.mark.requires(f"openvino-genai>={since}", reason=reason))
