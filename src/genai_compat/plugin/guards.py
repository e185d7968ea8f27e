"""Stops a run, or a test, that would be recorded as something that it was not."""

import re
import sys
import threading
from collections.abc import Generator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

import pytest

from genai_compat.compare import evidence
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.runtime import RuntimeStage
from genai_compat.versions import satisfied

_GENAI = "openvino_genai"
_OLDEST_GENAI = "2025.0"
_WRONG_GENAI = (
    f"Under --runtime, `import {_GENAI}` would give the cell's own GenAI, not the one under test. "
    "Run that code in the runtime with a fixture's `in_runtime`, such as llm.in_runtime(function)."
)
# These stand for other devices, as in AUTO:GPU,CPU.
_VIRTUAL_DEVICES = {"AUTO", "BATCH", "HETERO", "MULTI"}


def obstacle(runtime: RuntimeStage, ov_config: dict[str, object]) -> str | None:
    """Why no test could say anything about compatibility here."""
    if satisfied(f"openvino-genai<{_OLDEST_GENAI}", runtime.packages):
        version = runtime.packages["openvino-genai"]
        return f"GenAI {version} cannot be tested: the oldest that can is {_OLDEST_GENAI}."
    if runtime.device == "CPU":
        return None
    # With this property the NPU's pipeline runs on other devices, and needs no NPU.
    emulated_on = ov_config.get("NPUW_DEVICES") if runtime.device == "NPU" else None
    try:
        return absent_device(str(emulated_on or runtime.device), runtime.devices())
    except StageFailure as failure:
        return f"Cannot list the devices: {failure}"


def absent_device(asked: str, present: list[str]) -> str | None:
    """OpenVINO lists a lone GPU as GPU and several as GPU.0 and GPU.1. GPU means GPU.0."""
    kind, _, members = asked.partition(":")
    # BATCH:GPU(4) gives a batch size, and AUTO:-CPU rules a device out.
    names = re.sub(r"\(\d+\)", "", members if kind in _VIRTUAL_DEVICES else asked).split(",")
    needed = [name for name in map(str.strip, names) if name and not name.startswith("-")]
    for name in needed:
        if name.removesuffix(".0") not in {each.removesuffix(".0") for each in present}:
            return f"--device: this machine has no {name}. It has {', '.join(present)}."
    return None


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
