"""With a core to spare, the next pipeline loads while the tests of this one run."""

from itertools import groupby

import pytest

from genai_compat.models.catalogue import is_small
from genai_compat.models.recipe import Recipe
from genai_compat.pipelines.subject import subject_class
from genai_compat.plugin.context import CONTEXT
from genai_compat.plugin.markers import parameters_of, recipe_of
from genai_compat.stages.backends import Backend

Wanted = tuple[Recipe, Backend]
_NEXT = pytest.StashKey[Wanted | None]()


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    # Whoever names a number of processes has decided how to use the cores.
    if not config.option.load_ahead or config.getoption("numprocesses", None) is not None:
        return
    # Another cell may have the answers, and then nothing needs loading.
    if hasattr(config, "workerinput") or config.stash[CONTEXT].stages.runtime.sharing:
        return
    # Two processes hold twice as many pipelines.
    if not all(map(is_small, filter(None, map(recipe_of, session.items)))):
        return
    firsts = [next(alike) for _, alike in groupby(filter(_wanted, session.items), _wanted)]
    following = [*map(_wanted, firsts[1:]), None]
    if len(firsts) > 1:
        for first, wanted in zip(firsts, following, strict=True):
            first.stash[_NEXT] = wanted


def pytest_runtest_setup(item: pytest.Item) -> None:
    if _NEXT in item.stash:
        stages = item.config.stash[CONTEXT].stages
        stages.runtime.take_turns()
        if wanted := item.stash[_NEXT]:
            recipe, backend = wanted
            subject_class(recipe.pipeline)(recipe, stages).load_ahead(backend)


def _wanted(item: pytest.Item) -> Wanted | None:
    """Only a test with a `backend` parameter says which pipeline it needs."""
    recipe = recipe_of(item)
    backend = parameters_of(item).get("backend")
    is_due = not item.get_closest_marker("skip")
    return (recipe, backend) if is_due and recipe and isinstance(backend, Backend) else None
