"""What a fixture gives: one model, as the reference and as GenAI."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import msgspec

from genai_compat.compare import evidence
from genai_compat.compare.graph import Graph
from genai_compat.models.catalogue import recipe_traits
from genai_compat.models.recipe import Recipe
from genai_compat.models.traits import model_traits
from genai_compat.pipelines import folders, pipeline_named
from genai_compat.pipelines.witness import Witness
from genai_compat.stages.artifacts import local_folder
from genai_compat.stages.backends import DEFAULT, Backend
from genai_compat.stages.calls import Call
from genai_compat.stages.runtime import Loader
from genai_compat.stages.session import Stages
from genai_compat.stages.workers.openvino_graph import GraphData

P = ParamSpec("P")
T = TypeVar("T")
Question = Callable[[Witness], Call[T]]
"""Gives the call by which a witness answers."""


@dataclass(frozen=True)
class Subject:
    """The base of every fixture's class."""

    recipe: Recipe
    stages: Stages

    @property
    def checkpoint(self) -> Path:
        """The folder of the PyTorch checkpoint, which is fetched or built on first use."""
        return folders.checkpoint_of(self.recipe, self.stages.artifacts).fetch()

    @property
    def export(self) -> Path:
        """The folder that GenAI runs, which is exported on first use."""
        return folders.export_of(self.recipe, self.stages.artifacts).fetch()

    def sibling(self, recipe: Recipe) -> Any:
        """The fixture of another model, such as a draft model."""
        return subject_class(recipe.pipeline)(recipe, self.stages)

    def in_runtime(
        self,
        function: Callable[..., T],
        /,
        *arguments: object,
        backend: Backend = DEFAULT,
        **named: object,
    ) -> T:
        """Calls `function(pipeline, ...)` in the process of the GenAI under test.

        Import `openvino_genai` inside the function. Its arguments and its result are plain data or
        NumPy arrays. Later tests get a new pipeline, so it may change this one as it likes.
        """
        self.stages.runtime.mark_changed()
        return self._run(backend, function, *arguments, **named)

    @property
    def witness(self) -> Witness:
        """PyTorch on the checkpoint."""
        recipe = self.recipe
        return Witness(
            pipeline_named(recipe.pipeline),
            folders.checkpoint_of(recipe, self.stages.artifacts).argument,
            recipe.trust_remote_code,
            adapter=local_folder(recipe.adapter).argument if recipe.adapter else None,
            gguf=recipe.gguf,
        )

    def on_shared_pipeline(
        self,
        function: Callable[..., T],
        /,
        *arguments: object,
        backend: Backend = DEFAULT,
        **named: object,
    ) -> T:
        """`in_runtime` for a function that leaves the pipeline as it found it. It saves a load."""
        return self._run(backend, function, *arguments, **named)

    def load_ahead(self, backend: Backend) -> None:
        """Begins to load the pipeline, for tests that are still to come."""
        self.stages.runtime.load_ahead(self._loader(backend), self._loaded_path, backend)

    def _loaded_path(self) -> str:
        return str(self.export / self.recipe.gguf)

    def _ask(self, question: Question[T], *, optimum: bool = False) -> T:
        """PyTorch's answer, or optimum's on the export. Both are stored."""
        # A GGUF file has no export to blame, so PyTorch's answer stands for optimum's.
        optimum = optimum and not self.recipe.gguf
        # By its files, since an export that was made again may differ.
        export = local_folder(self.export).argument if optimum else None
        witness = replace(self.witness, export=export)
        return self.stages.artifacts.answer(witness.stage, question(witness))

    def _run(
        self,
        backend: Backend,
        function: Callable[Concatenate[Any, P], T],
        /,
        *positional: P.args,
        **named: P.kwargs,
    ) -> T:
        """GenAI's answer, which is never stored."""
        evidence.current().traits |= self._traits(backend)
        load, export = self._loader(backend), self._loaded_path()
        answer = self.stages.runtime.run(load, export, backend, function, *positional, **named)
        evidence.current().answered = True
        return answer

    def _graph(self, view: Call[GraphData]) -> Graph:
        evidence.current().traits |= self._model_traits()
        counts = self.stages.runtime.inspect(view)
        evidence.current().inspected = True
        return msgspec.convert(counts, Graph)

    def _loader(self, backend: Backend) -> Loader:
        return pipeline_named(self.recipe.pipeline).load

    def _traits(self, backend: Backend) -> frozenset[str]:
        return self._model_traits() | backend.traits

    def _model_traits(self) -> frozenset[str]:
        if self.recipe.is_tiny:
            return recipe_traits(self.recipe)
        config = self.export / "config.json"
        return model_traits(json.loads(config.read_bytes()) if config.exists() else {})


def subject_class(pipeline: str) -> type[Subject]:
    found: type[Subject] = import_module(f"{pipeline_named(pipeline).home}.subject").SUBJECT
    return found
