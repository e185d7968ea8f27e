"""Which tests run, and in what order."""

import pytest

from genai_compat.models.catalogue import recipe_traits
from genai_compat.pipelines import folders
from genai_compat.plugin.context import CONTEXT
from genai_compat.plugin.markers import parameters_of, recipe_of, suite_of, unsupported_reason

_RULED_OUT = pytest.StashKey[bool]()
_STARTED = pytest.StashKey[bool]()


def pytest_itemcollected(item: pytest.Item) -> None:
    """Marks that are here by now stand in the test's file; later ones come from other plugins."""
    # A bare `skip` names no condition: it switches a test off in every cell.
    marks = {mark.name for mark in item.iter_markers()}
    item.stash[_RULED_OUT] = "skipif" in marks and "skip" not in marks


def pytest_runtest_setup(item: pytest.Item) -> None:
    """Runs after pytest has acted on the skip marks, and before any fixture."""
    item.stash[_STARTED] = True


def was_ruled_out(item: pytest.Item) -> bool:
    """Whether a committed marker stopped the test. One that skips itself has failed to run."""
    return item.stash.get(_RULED_OUT, False) and _STARTED not in item.stash


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    config.hook.pytest_deselected(items=[item for item in items if not is_selected(item)])
    items[:] = _grouped(
        [item for item in items if is_selected(item)], trained_first=hasattr(config, "workerinput")
    )
    for item in items:
        if reason := unsupported_reason(item):
            item.add_marker(pytest.mark.skip(reason=reason), append=False)
            item.stash[_RULED_OUT] = True


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    # An xdist worker runs an unknown share of the tests, and its siblings keep the cores busy.
    if not (config.option.collectonly or hasattr(config, "workerinput")):
        due = (recipe_of(item) for item in session.items if not item.get_closest_marker("skip"))
        artifacts = config.stash[CONTEXT].stages.artifacts
        recipes = dict.fromkeys(filter(None, due))
        artifacts.fetch_ahead([folders.export_of(recipe, artifacts) for recipe in recipes])


def is_selected(item: pytest.Item) -> bool:
    option, recipe = item.config.option, recipe_of(item)
    excuses = item.config.stash[CONTEXT].excuses
    if option.only_exact_issues and not excuses.may_need_answer(item.nodeid, recipe_traits(recipe)):
        return False
    is_slow = recipe and not (recipe.is_tiny and recipe.is_quick)
    in_suite = not option.suite or suite_of(item) in option.suite
    return in_suite and not (option.quick and (is_slow or item.get_closest_marker("downloads")))


def _grouped(items: list[pytest.Item], *, trained_first: bool) -> list[pytest.Item]:
    """The tests of one model and backend run together, so that each is loaded once.

    Alone, a process exports the trained models while the tiny ones run. Idle xdist workers take
    tests from the end, so there the trained ones go first: only one worker then holds them.
    """
    recipes = {recipe: at for at, recipe in enumerate(dict.fromkeys(map(recipe_of, items)))}

    def place(item: pytest.Item) -> tuple[bool, int, str]:
        recipe = recipe_of(item)
        backend = parameters_of(item).get("backend", "")
        is_trained = bool(recipe and not recipe.is_tiny)
        return is_trained != trained_first, recipes[recipe], str(backend)

    return sorted(items, key=place)
