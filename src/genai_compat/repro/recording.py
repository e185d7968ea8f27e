"""A pytest plugin that records a test's calls, and writes drafts of a script if it fails."""

import inspect
import traceback
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any

import msgspec
import pytest

from genai_compat.compare import evidence
from genai_compat.files import write_atomically
from genai_compat.paths import PACKAGE, cache_folder
from genai_compat.plugin.context import CONTEXT
from genai_compat.repro.arguments import NotPortable
from genai_compat.repro.drafts import Drafts
from genai_compat.repro.script import Failure, drafts
from genai_compat.repro.steps import RecordedCall, Recording
from genai_compat.results.format import Stage
from genai_compat.samples import pictures
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.calls import Call, Folder, call
from genai_compat.stages.child import Child
from genai_compat.stages.failure import StageFailure

_RECORDING = pytest.StashKey[Recording]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--repro-drafts", type=Path, required=True)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    recording = config.stash[_RECORDING] = Recording()
    patches = pytest.MonkeyPatch()
    config.add_cleanup(patches.undo)
    _watch_calls(recording, patches)
    _watch_folders(recording, patches)
    for name, function in inspect.getmembers(pictures, inspect.isfunction):
        if function.__module__ == pictures.__name__:
            patches.setattr(pictures, name, _watched_picture(function, recording))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    item.config.stash[_RECORDING].steps.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    if call.excinfo and call.when != "teardown":
        config, error = item.config, call.excinfo.value
        installation = config.stash[CONTEXT].installation
        failure = Failure(
            test=item.nodeid,
            error=error,
            had_ties=bool(evidence.current().ties),
            timeout=config.option.genai_timeout,
            packages=installation.packages,
            runtime_packages=installation.runtime_packages,
        )
        try:
            found = Drafts(drafts(failure, _with_questions(config)))
        except NotPortable as refusal:
            found = Drafts([], str(refusal))
        write_atomically(config.option.repro_drafts, msgspec.json.encode(found))
    return (yield)


def _with_questions(config: pytest.Config) -> Recording:
    recording, stages = config.stash[_RECORDING], config.stash[CONTEXT].stages

    def ask(is_genai: bool, program: str) -> object:
        if is_genai:
            return stages.runtime.inspect(call(_evaluate, program))
        return stages.artifacts.answer(Stage.REFERENCE, call(_evaluate, program))

    own = cache_folder(), PACKAGE, config.option.repro_drafts.parent
    return replace(recording, steps=list(recording.steps), harness_folders=own, ask=ask)


def _evaluate(program: str) -> object:
    *imports, question = program.splitlines()
    namespace: dict[str, object] = {}
    exec("\n".join(imports), namespace)
    return eval(question, namespace)


def _watch_calls(recording: Recording, patches: pytest.MonkeyPatch) -> None:
    answer, make = Artifacts.answer, Child.make

    def recorded(step: RecordedCall, work: Callable[[], Any]) -> Any:
        modules = (frame.f_globals["__name__"] for frame, _ in traceback.walk_stack(None))
        step.is_explanation = any(name.startswith("genai_compat.compare.") for name in modules)
        recording.steps.append(step)
        try:
            step.answer = work()
        except StageFailure as failure:
            step.failure = failure
            raise
        return step.answer

    def stored_answer(artifacts: Artifacts, stage: Stage, call: Call[Any]) -> Any:
        return recorded(RecordedCall(call, is_genai=False), lambda: answer(artifacts, stage, call))

    def genai_answer(child: Child, call: Call[Any], stage: Stage, *rest: Any, **named: Any) -> Any:
        work = partial(make, child, call, stage, *rest, **named)
        is_genai = stage in (Stage.LOAD, Stage.GENERATE)
        return recorded(RecordedCall(call, is_genai=True), work) if is_genai else work()

    patches.setattr(Artifacts, "answer", stored_answer)
    patches.setattr(Child, "make", genai_answer)


def _watch_folders(recording: Recording, patches: pytest.MonkeyPatch) -> None:
    """A test passes some folders on as plain paths, which the script must trace to their origin."""
    initialize = Folder.__init__

    def watched(folder: Folder, origin: Any, identity: object, fetch: Callable[[], Path]) -> None:
        def recorded_fetch() -> Path:
            try:
                path = fetch()
            except StageFailure as failure:
                recording.unmade.setdefault(failure, folder)
                raise
            recording.folders.setdefault(str(path), folder)
            return path

        initialize(folder, origin, identity, recorded_fetch)

    patches.setattr(Folder, "__init__", watched)


def _watched_picture(function: Callable[..., Any], recording: Recording) -> Callable[..., Any]:
    @wraps(function)
    def draw(*positional: Any, **named: Any) -> Any:
        picture = function(*positional, **named)
        recording.pictures.append((picture.copy(), call(function, *positional, **named)))
        return picture

    return draw
