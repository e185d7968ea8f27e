"""The tests that every language architecture gets, for an architecture of the user's own."""

import runpy
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import pytest

from genai_compat.models.recipe import Recipe
from genai_compat.models.tiny_llms import ARCHITECTURES
from genai_compat.paths import PROJECT


def core_checks(*recipes: Recipe) -> type:
    """A test class that runs them on these recipes: `TestOlmo = core_checks(OLMO)`."""
    marks = [pytest.mark.llm.mark, pytest.mark.models(*recipes).mark]
    return type("CoreChecks", (), {"pytestmark": marks, **dict(_tests_of_every_architecture())})


def _tests_of_every_architecture() -> Iterator[tuple[str, object]]:
    for file in sorted((PROJECT / "tests" / "llm").glob("test_*.py")):
        module = runpy.run_path(str(file))
        shared = module.get("pytestmark", [])
        shared = [each.mark for each in (shared if isinstance(shared, list) else [shared])]
        for name, test in module.items():
            marks = [*getattr(test, "pytestmark", []), *shared] if name.startswith("test_") else []
            models = next((mark.args for mark in marks if mark.name == "models"), ())
            if set(ARCHITECTURES) <= set(models):
                yield name, _method(test, [mark for mark in marks if mark.name != "models"])


def _method(test: Callable[..., None], marks: list[pytest.Mark]) -> object:
    @wraps(test)
    def copy(**fixtures: Any) -> None:
        test(**fixtures)

    vars(copy)["pytestmark"] = marks
    return staticmethod(copy)
