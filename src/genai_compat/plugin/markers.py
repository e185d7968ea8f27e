"""Markers that act by themselves on the installed versions."""

import platform
from collections.abc import Iterator, Mapping
from functools import cache

import pytest

from genai_compat.compare.margins import REDUCED_PRECISION, margin_for
from genai_compat.errors import suggestion
from genai_compat.known.issues import package_of
from genai_compat.models.recipe import Limit, Recipe
from genai_compat.models.registry import admitted_transformers
from genai_compat.paths import PROJECT
from genai_compat.pipelines import SUITES
from genai_compat.plugin.context import CONTEXT
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.versions import satisfied

_BUNDLED_TESTS = PROJECT.resolve() / "tests"
_SHORTHANDS = {
    "transformers_lower_v5": "transformers<5",
    "transformers_higher_v5_1": "transformers>=5.1",
}
# Such a mark only selects. The range that implies it has the reason, and may be lifted.
_IMPLIED = "implied"
_MARKERS = {
    **{f"{name}(reason=...)": f"runs only with {needs}" for name, needs in _SHORTHANDS.items()},
    "transformers_dependent": "behaviour varies with transformers; selects, and never skips",
    "requires(*requirements, reason)": "runs only where every requirement is met",
    "downloads": "needs the network though its model is tiny, so --quick leaves it out",
    "models(*recipes)": "runs once for each recipe",
    **{suite: f"belongs to the {suite} suite" for suite in SUITES},
}


def pytest_configure(config: pytest.Config) -> None:
    for signature, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{signature}: {meaning}")


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker("models"):
        metafunc.parametrize("recipe", marker.args, ids=[recipe.name for recipe in marker.args])


def parameters_of(item: pytest.Item) -> dict[str, object]:
    return getattr(getattr(item, "callspec", None), "params", {})


def recipe_of(item: pytest.Item) -> Recipe | None:
    recipe = parameters_of(item).get("recipe")
    return recipe if isinstance(recipe, Recipe) else None


def suite_of(item: pytest.Item) -> str:
    return next((mark.name for mark in item.iter_markers() if mark.name in SUITES), "")


def is_bundled(item: pytest.Item) -> bool:
    """Whether the test belongs to one of this project's suites, and not to the user."""
    return bool(suite_of(item)) and item.path.resolve().is_relative_to(_BUNDLED_TESTS)


def pytest_itemcollected(item: pytest.Item) -> None:
    if not suite_of(item) and item.path.parent.name in SUITES:
        item.add_marker(item.path.parent.name)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Before `-m` chooses, a test gets each shorthand that its ranges imply."""
    for item in items:
        for name in _implied_shorthands(tuple(_limits(item))):
            item.add_marker(getattr(pytest.mark, name)(**{_IMPLIED: True}))


@cache
def _implied_shorthands(limits: tuple[Limit, ...]) -> list[str]:
    releases = admitted_transformers(limits)
    return [
        name
        for name, needs in _SHORTHANDS.items()
        if releases and all(satisfied(needs, {"transformers": each}) for each in releases)
    ]


def unsupported_reason(item: pytest.Item) -> str | None:
    context, recipe = item.config.stash[CONTEXT], recipe_of(item)
    versions = context.versions
    limits = _limits(item)
    extras = {package_of(limit.needs) for limit in limits if limit.is_extra}
    for limit in limits:
        if package_of(limit.needs) not in extras:
            _check_installed(item, package_of(limit.needs), versions)
    for limit in limits:
        if limit.rules_out(versions) and not (limit.is_cap and item.config.option.ignore_caps):
            return f"needs {limit.needs}: {limit.reason}"
    if _runs_the_npu_plugin(item) and not _has_the_npu_plugin():
        return "needs the NPU plugin, which OpenVINO has only for Linux and Windows on x86-64"
    is_coarse = margin_for(context.stages.runtime.properties(DEFAULT)) == REDUCED_PRECISION
    if not (recipe and recipe.is_tiny and is_coarse):
        return None
    if recipe.pipeline == "tokenizer":
        # Its passes alone would make the quick tier green at a precision at which no model ran.
        return "a tokenizer shows nothing about a precision below f32"
    return "below f32 the rounding error of a tiny model exceeds the gaps between its tokens"


def _runs_the_npu_plugin(item: pytest.Item) -> bool:
    parameters = parameters_of(item)
    return any(isinstance(each, Backend) and each.device == "NPU" for each in parameters.values())


def _has_the_npu_plugin() -> bool:
    """Declared and not probed, so that a build which has lost the plugin fails."""
    return platform.system() != "Darwin" and platform.machine() in ("x86_64", "AMD64")


def _limits(item: pytest.Item) -> list[Limit]:
    recipe = recipe_of(item)
    limits = [*_marked_limits(item), *(recipe.limits if recipe else ())]
    try:
        for limit in limits:
            package_of(limit.needs)
    except ValueError as error:
        raise pytest.UsageError(f"{item.nodeid}: {error}") from None
    return limits


def _marked_limits(item: pytest.Item) -> Iterator[Limit]:
    for mark in item.iter_markers():
        if mark.name in _SHORTHANDS and _IMPLIED not in mark.kwargs:
            yield Limit(_SHORTHANDS[mark.name], mark.kwargs.get("reason", mark.name))
        elif mark.name == "requires":
            if not mark.args or mark.kwargs.keys() != {"reason"} or not mark.kwargs["reason"]:
                raise pytest.UsageError(f"{item.nodeid}: write requires(REQUIREMENT, reason=...).")
            yield from (Limit(str(needs), mark.kwargs["reason"]) for needs in mark.args)


def _check_installed(item: pytest.Item, name: str, versions: Mapping[str, str]) -> None:
    """A misspelt package would otherwise switch the test off in every cell."""
    if name not in versions:
        hint = suggestion(name, versions)
        raise pytest.UsageError(f"{item.nodeid} requires {name}, which is not installed.{hint}")
