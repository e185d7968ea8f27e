"""Which tests run, and in what order."""

from pathlib import Path

import pytest

from genai_compat.plugin.bench import BENCH
from genai_compat.plugin.markers import recipe_of, suite_of, unsupported_reason
from genai_compat.results.format import Selection

# The options of pytest that leave tests out, by the name under which it stores them.
_FILTERS = {
    "keyword": "-k",
    "markexpr": "-m",
    "deselect": "--deselect",
    "ignore": "--ignore",
    "ignore_glob": "--ignore-glob",
    "lf": "--last-failed",
    "stepwise": "--stepwise",
}


def selection_of(config: pytest.Config) -> Selection:
    values = {flag: config.getoption(name, None) for name, flag in _FILTERS.items()}
    filters = [f"{flag}={value}" for flag, value in values.items() if value]
    overridden = config.getoption("override_ini") or ()
    filters += [f"-o={entry}" for entry in overridden if entry.startswith(_COLLECTION_SETTINGS)]
    here = config.invocation_params.dir
    whole = {(config.rootpath / path).resolve() for path in config.getini("testpaths")}
    if {Path(here, argument).resolve() for argument in config.args} != (whole or {config.rootpath}):
        filters += [_shown(here / argument, config.rootpath) for argument in config.args]
    suites = tuple(sorted(set(config.option.suite)))
    return Selection(suites=suites, quick=config.option.quick, filters=tuple(filters))


_COLLECTION_SETTINGS = ("testpaths", "python_", "norecursedirs")


def _shown(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    config.hook.pytest_deselected(items=[item for item in items if not _is_selected(item)])
    items[:] = _grouped([item for item in items if _is_selected(item)])
    for item in items:
        if reason := unsupported_reason(item):
            item.add_marker(pytest.mark.skip(reason=reason))


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    # An xdist worker runs an unknown share of the tests, and its siblings keep the cores busy.
    if not (config.option.collectonly or hasattr(config, "workerinput")):
        due = (recipe_of(item) for item in session.items if not item.get_closest_marker("skip"))
        config.stash[BENCH].lab.artifacts.export_ahead(list(dict.fromkeys(filter(None, due))))


def _is_selected(item: pytest.Item) -> bool:
    option, recipe = item.config.option, recipe_of(item)
    downloads = recipe and not recipe.is_tiny
    in_suite = not option.suite or suite_of(item) in option.suite
    return in_suite and not (option.quick and downloads)


def _grouped(items: list[pytest.Item]) -> list[pytest.Item]:
    """The tests of one model and backend run together, so that each is loaded once."""
    recipes = list(dict.fromkeys(map(recipe_of, items)))

    def place(item: pytest.Item) -> tuple[bool, int, str]:
        recipe = recipe_of(item)
        backend = getattr(getattr(item, "callspec", None), "params", {}).get("backend", "")
        return bool(recipe and not recipe.is_tiny), recipes.index(recipe), str(backend)

    return sorted(items, key=place)
