"""Stops a run, or a test, that would be recorded as something that it was not."""

import sys
import threading
from collections.abc import Generator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

import pytest

from genai_compat.compare import evidence

_GENAI = "openvino_genai"
_WRONG_GENAI = (
    f"Under --runtime, `import {_GENAI}` would give the cell's own GenAI, not the one under test. "
    "Run that code in the runtime with a fixture's `in_runtime`, such as llm.in_runtime(function)."
)


class _NoGenAI(MetaPathFinder, Loader):
    """Fails the import itself, and not the search for it that libraries make at their start."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name == _GENAI else None

    def exec_module(self, module: ModuleType) -> None:
        # Not an ImportError, which `importorskip` and many a `try` would swallow.
        raise RuntimeError(_WRONG_GENAI)


def pytest_configure(config: pytest.Config) -> None:
    if config.option.runtime_python == sys.executable:
        return
    if _GENAI in sys.modules:
        raise pytest.UsageError(f"A conftest.py or a plugin imports {_GENAI}. {_WRONG_GENAI}")
    finder = _NoGenAI()
    sys.meta_path.insert(0, finder)
    config.add_cleanup(lambda: sys.meta_path.remove(finder))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None]:
    """A failure in one of the test's threads is the test's. pytest would only warn of it."""
    failures = evidence.current().thread_failures
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threading, "excepthook", lambda died: failures.append(died.exc_value))
        yield
    for failure in failures:
        if not isinstance(failure, SystemExit):
            raise failure
