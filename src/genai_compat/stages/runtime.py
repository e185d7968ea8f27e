"""The runtime stage: GenAI in a child process. Nothing that it returns is ever stored."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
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
from genai_compat.stages.runtime_slot import Slot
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
        self.device = device
        self._python, self._ov_config, self._timeout = python, ov_config, timeout
        self._patience = timeout
        self._slot, self._spare = Slot(python, inherited), Slot(python, inherited)
        self._unloadable: dict[str, StageFailure] = {}
        self._is_changed = self._is_closed = False
        self.sharing: Sharing | None = None

    @cached_property
    def packages(self) -> dict[str, str]:
        return self._child({}).make(call(installed.versions), Stage.INSTALL, self._timeout)

    @property
    def busy_seconds(self) -> float:
        return self._slot.busy_seconds + self._spare.busy_seconds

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
        loading, variables = self._loading(load, folder, backend), self._variables(backend)
        pipeline = loading.kept("pipelines", _KEPT_PIPELINES, self._slot.edition)
        child, patience = self._child(variables), self._patience
        request = call(function, pipeline, *positional, **named)

        def generate() -> T:
            self._load(child, loading, pipeline)
            return child.make(request, Stage.GENERATE, patience)

        return self.sharing.answer(request, variables, generate) if self.sharing else generate()

    def load_ahead(self, load: Loader, export: Callable[[], str], backend: Backend) -> None:
        """Loads a pipeline in the background, for the tests that follow `take_turns`."""
        slot, variables = self._spare, self._variables(backend)

        def work() -> None:
            # The tests that need this pipeline will meet the failure too, and report it.
            with suppress(Exception):
                loading = self._loading(load, export(), backend)
                pipeline = loading.kept("pipelines", _KEPT_PIPELINES, slot.edition)
                if not self._is_closed:
                    self._load(slot.child(variables), loading, pipeline)

        slot.prepare(work)

    def take_turns(self) -> None:
        """From now on, calls go to the processes that loaded ahead."""
        self._slot, self._spare = self._spare, self._slot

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
            self._slot.edition, self._is_changed = self._slot.edition + 1, False
            if self.sharing:
                self.sharing.note_new_pipeline()

    def close(self) -> None:
        self._is_closed = True
        self._slot.close()
        self._spare.close()

    def _loading(self, load: Loader, folder: str, backend: Backend) -> Call[Any]:
        return call(load, folder, backend.device or self.device, self.properties(backend))

    def _variables(self, backend: Backend) -> dict[str, str]:
        return genai_adapter.variables(self.packages, self.properties(backend)) | backend.variables

    def _load(self, child: Child, loading: Call[Any], pipeline: object) -> None:
        key = fingerprints.digest(loading)
        if key not in self._unloadable:
            try:
                child.make(call(_have, pipeline), Stage.LOAD, self._timeout)
            except StageFailure as failure:
                self._unloadable[key] = failure
        if key in self._unloadable:
            raise self._unloadable[key].with_traceback(None)

    def _child(self, variables: dict[str, str]) -> Child:
        self._slot.wait()
        return self._slot.child(variables)


def _have(pipeline: object) -> None:
    """Does nothing, so that a failure of this call is a failure to load its argument."""
