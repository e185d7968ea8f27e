"""The runtime stage: GenAI in a child process. Nothing that it returns is ever stored."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from genai_compat.results.format import Stage
from genai_compat.stages.backends import Backend
from genai_compat.stages.child import Child, as_json
from genai_compat.stages.failure import StageFailure
from genai_compat.versions import satisfied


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
        self._children: dict[str, Child] = {}
        self._unloadable: dict[str, StageFailure] = {}

    @cached_property
    def packages(self) -> dict[str, str]:
        return dict(self._child({}).call(Stage.INSTALL, self._timeout, "installed.versions"))

    @property
    def busy_seconds(self) -> float:
        return sum(child.busy_seconds for child in self._children.values())

    def build(self) -> str:
        return str(self.inspect("genai_adapter.build"))

    def devices(self) -> list[str]:
        """What OpenVINO finds on this machine, such as CPU and GPU.1."""
        return list(self.inspect("openvino_graph.devices"))

    def properties(self, backend: Backend) -> dict[str, Any]:
        if backend.device:
            return backend.properties
        precision = backend.precision
        if not self.device.startswith("CPU"):
            # The other plugins refuse a 32-bit cache; the NPU has no f32 at all.
            hint = "INFERENCE_PRECISION_HINT"
            has_f32 = hint in precision and not self.device.startswith("NPU")
            precision = {hint: precision[hint]} if has_f32 else {}
        return precision | self._ov_config | backend.properties

    def run(
        self, kind: str, folder: Path, backend: Backend, function: str, /, **request: object
    ) -> Any:
        """Call a worker function on the pipeline for this export and backend."""
        child = self._child(self._environment(backend))
        pipeline = {
            "kind": backend.pipeline or kind,
            "folder": str(folder),
            "device": backend.device or self.device,
            "properties": self.properties(backend),
        }
        key = as_json(pipeline)
        if key not in self._unloadable:
            try:
                child.call(Stage.LOAD, self._timeout, "genai_adapter.load", **pipeline)
            except StageFailure as failure:
                self._unloadable[key] = failure
        if key in self._unloadable:
            raise self._unloadable[key].with_traceback(None)
        return child.call(Stage.GENERATE, self._timeout, function, **request)

    def inspect(self, function: str, /, **arguments: object) -> Any:
        """Call a worker function that needs no pipeline."""
        return self._child({}).call(Stage.LOAD, self._timeout, function, **arguments)

    def close(self) -> None:
        for child in self._children.values():
            child.close()

    def _environment(self, backend: Backend) -> dict[str, str]:
        """Before 2026.2 the f32 hint reaches neither the vision encoder of a paged pipeline nor
        the NPU emulation. They run in f32 all the same on a CPU that shows no 16-bit instructions.
        """
        is_f32 = self.properties(backend).get("INFERENCE_PRECISION_HINT") == "f32"
        loses_hint = satisfied("openvino-genai<2026.2", self.packages)
        return {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE"} if is_f32 and loses_hint else {}

    def _child(self, environment: dict[str, str]) -> Child:
        return self._children.setdefault(
            as_json(environment), Child(self._python, environment, self._inherited)
        )
