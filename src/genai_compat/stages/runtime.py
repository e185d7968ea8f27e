"""The runtime stage: GenAI in a child process. Nothing that it returns is ever stored."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from genai_compat.results.format import Stage
from genai_compat.stages import fingerprints
from genai_compat.stages.backends import Backend, f32_on
from genai_compat.stages.calls import Call, call
from genai_compat.stages.child import Child
from genai_compat.stages.export_digest import STAMPS
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.sharing import Sharing
from genai_compat.stages.store import Store
from genai_compat.stages.workers import genai_adapter, genai_files, installed, openvino_graph

P = ParamSpec("P")
T = TypeVar("T")
Loader = Callable[[str, str, dict[str, Any]], Any]
"""Makes a GenAI pipeline from a folder, a device and properties."""

# A pipeline of a real model takes most of a gigabyte.
_KEPT_PIPELINES = 2


class RuntimeStage:
    def __init__(
        self,
        python: str,
        device: str,
        ov_config: dict[str, Any],
        timeout: float,
        inherited: Mapping[str, str] = os.environ,
    ) -> None:
        self.device, self._inherited = device, inherited
        self._python, self._ov_config, self._timeout = python, ov_config, timeout
        self._patience = timeout
        self._children: dict[str, Child] = {}
        self._unloadable: dict[str, StageFailure] = {}
        self._edition, self._is_changed = 0, False
        self.sharing: Sharing | None = None

    @cached_property
    def packages(self) -> dict[str, str]:
        return self._child({}).make(call(installed.versions), Stage.INSTALL, self._timeout)

    @property
    def busy_seconds(self) -> float:
        return sum(child.busy_seconds for child in self._children.values())

    def build(self) -> str:
        return self.inspect(call(genai_adapter.build))

    def devices(self) -> list[str]:
        """What OpenVINO finds on this machine, such as CPU and GPU.1."""
        return self.inspect(call(openvino_graph.devices))

    def properties(self, backend: Backend) -> dict[str, Any]:
        if backend.device:
            return backend.properties
        return f32_on(self.device, backend.precision) | self._ov_config | backend.properties

    def run(
        self,
        load: Loader,
        folder: str,
        backend: Backend,
        function: Callable[Concatenate[Any, P], T],
        /,
        *positional: P.args,
        **named: P.kwargs,
    ) -> T:
        """Call the function on the pipeline for this export and backend."""
        properties = self.properties(backend)
        loading = call(load, folder, backend.device or self.device, properties)
        pipeline = loading.kept("pipelines", _KEPT_PIPELINES, self._edition)
        variables = genai_adapter.variables(self.packages, properties) | backend.variables
        child, patience = self._child(variables), self._patience
        request = call(function, pipeline, *positional, **named)

        def generate() -> T:
            self._load(child, fingerprints.digest(loading), pipeline)
            return child.make(request, Stage.GENERATE, patience)

        return self.sharing.answer(request, variables, generate) if self.sharing else generate()

    @contextmanager
    def waiting_at_most(self, seconds: float) -> Iterator[None]:
        """For requests that are known to be quick, so that a hang costs little."""
        self._patience = min(seconds, self._timeout)
        try:
            yield
        finally:
            self._patience = self._timeout

    def inspect(self, request: Call[T]) -> T:
        """Make a call that needs no pipeline."""
        look = partial(self._child({}).make, request, Stage.LOAD, self._timeout)
        return self.sharing.answer(request, {}, look) if self.sharing else look()

    def share(self, folder: Path, store: Store, cell: str) -> None:
        """From now on, answers go through a folder that the other cells of the command use too."""
        is_own = self._python == sys.executable
        identity = fingerprints.own_runtime() if is_own else self._python
        finding = call(genai_files.absent_words, list(STAMPS))

        def unread_stamps() -> tuple[str, ...]:
            return tuple(self._child({}).make(finding, Stage.LOAD, self._timeout))

        self.sharing = Sharing(folder, store, cell, identity, unread_stamps)

    def mark_changed(self) -> None:
        """A test's own code has had a pipeline, and may have left it in any state."""
        self._is_changed = True

    def retire_changed(self) -> None:
        if self._is_changed:
            self._edition, self._is_changed = self._edition + 1, False
            if self.sharing:
                self.sharing.note_new_pipeline()

    def close(self) -> None:
        for child in self._children.values():
            child.close()

    def _load(self, child: Child, key: str, pipeline: object) -> None:
        if key not in self._unloadable:
            try:
                child.make(call(_have, pipeline), Stage.LOAD, self._timeout)
            except StageFailure as failure:
                self._unloadable[key] = failure
        if key in self._unloadable:
            raise self._unloadable[key].with_traceback(None)

    def _child(self, variables: dict[str, str]) -> Child:
        if repr(variables) not in self._children:
            self._children[repr(variables)] = Child(self._python, variables, self._inherited)
        return self._children[repr(variables)]


def _have(pipeline: object) -> None:
    """Does nothing, so that a failure of this call is a failure to load its argument."""
