"""The stored stages: checkpoints, references and exports, each made only when it is missing."""

import json
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from genai_compat.models.recipe import Adapted, Hub, Kind, Local, Recipe, Tiny
from genai_compat.results.format import Stage
from genai_compat.stages import fingerprints, hub
from genai_compat.stages.child import Child
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.store import Store

# Generous, since a user's model may be large: this only ends a true hang.
_TIMEOUT = 3600


class Artifacts:
    def __init__(self, store: Store, announce: Callable[[str], None], *, ignore_caps: bool) -> None:
        self._store, self._announce, self._ignore_caps = store, announce, ignore_caps
        # Two processes, because exporting patches transformers and the reference must not see it.
        self._children = {stage: Child(sys.executable) for stage in (Stage.REFERENCE, Stage.EXPORT)}
        self._folders: dict[str, Path | StageFailure] = {}
        self._turns: dict[str, threading.Lock] = {}
        self._closing = threading.Event()

    def checkpoint(self, recipe: Recipe) -> Path:
        match recipe.checkpoint:
            case Local(folder=folder):
                return Path(folder)
            case Hub() as pinned:
                return self._once(repr(pinned), lambda: hub.download(pinned))
            case Tiny() as tiny:
                function = "hf_checkpoint.build"
                content = {"files": tiny.files, "token_scales": tiny.token_scales}
                return self._folder("checkpoints", recipe, function, kind=recipe.kind, **content)
            case Adapted(base=base, rank=rank):
                function = "hf_checkpoint.merge_adapter"
                return self._folder("checkpoints", recipe, function, source=base, rank=rank)

    def export(self, recipe: Recipe) -> Path:
        if recipe.exported:
            return Path(recipe.exported)
        if recipe.kind is Kind.TOKENIZER:
            function = "optimum_export.export_tokenizer_only"
            return self._folder("exports", recipe, function, source=recipe)
        return self._folder(
            "exports",
            recipe,
            "optimum_export.export",
            source=recipe,
            arguments=recipe.export_arguments,
            attention=recipe.attention,
            ignore_caps=self._ignore_caps,
        )

    def reference(self, recipe: Recipe, function: str, /, **request: object) -> Any:
        """What PyTorch answers, from the original checkpoint."""
        return self._answer(Stage.REFERENCE, recipe, function, request, {})

    def second_opinion(self, recipe: Recipe, function: str, /, **request: object) -> Any:
        """What optimum answers to the same request, from the export."""
        export = {"export": str(self.export(recipe))}
        return self._answer(Stage.EXPORT, recipe, function, request, export)

    def export_ahead(self, recipes: Iterable[Recipe]) -> None:
        """Export in the background while references and GenAI run."""

        def export_all() -> None:
            for recipe in recipes:
                if self._closing.is_set():
                    return
                # The tests of that recipe will report it.
                with suppress(StageFailure):
                    self.export(recipe)

        threading.Thread(target=export_all, daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        for child in self._children.values():
            child.close()

    def _answer(
        self,
        stage: Stage,
        recipe: Recipe,
        function: str,
        request: dict[str, object],
        export: dict[str, str],
    ) -> Any:
        def make(folder: Path) -> None:
            source = self._source(recipe) | export
            answer = self._children[stage].call(stage, _TIMEOUT, function, source=source, **request)
            (folder / "answer.json").write_text(json.dumps(answer))

        exported = [fingerprints.folder_state(Path(folder)) for folder in export.values()]
        key = _key(stage, function, request | {"source": recipe, "export": exported})
        return json.loads((self._obtain(stage, "answers", key, make) / "answer.json").read_bytes())

    def _folder(self, kind: str, recipe: Recipe, function: str, /, **arguments: object) -> Path:
        """A folder that a worker fills. A `source` argument is a recipe, fetched only if needed."""
        stage = Stage.EXPORT if kind == "exports" else Stage.REFERENCE

        def make(folder: Path) -> None:
            source = arguments.get("source")
            fetched = {"source": self._source(source)} if isinstance(source, Recipe) else {}
            if stage is Stage.EXPORT:
                self._announce(f"exporting {recipe.name}")
            child = self._children[stage]
            child.call(stage, _TIMEOUT, function, output=str(folder), **arguments | fetched)

        key = _key(stage, function, arguments)
        return self._once(key, lambda: self._obtain(stage, kind, key, make))

    def _source(self, recipe: Recipe) -> dict[str, object]:
        return {
            "kind": recipe.kind,
            "folder": str(self.checkpoint(recipe)),
            "trust_remote_code": recipe.trust_remote_code,
        }

    def _obtain(self, stage: Stage, kind: str, key: str, make: Callable[[Path], None]) -> Path:
        try:
            return self._store.obtain(kind, key, make)
        except OSError as error:
            raise StageFailure(stage, f"Cannot write to the cache: {error}") from None

    def _once(self, key: str, obtain: Callable[[], Path]) -> Path:
        """A failure too is met once in a run, and then carried by each test that needs it."""
        # A test may ask for the very export that is being made ahead.
        with self._turns.setdefault(key, threading.Lock()):
            if key not in self._folders:
                try:
                    self._folders[key] = obtain()
                except StageFailure as failure:
                    self._folders[key] = failure
        found = self._folders[key]
        if isinstance(found, StageFailure):
            raise found.with_traceback(None)
        return found


def _key(stage: Stage, function: str, arguments: dict[str, object]) -> str:
    plain = {
        name: _identity(value) if isinstance(value, Recipe) else value
        for name, value in arguments.items()
    }
    code = [function, fingerprints.code(function)]
    return fingerprints.digest([fingerprints.libraries(stage), code, plain])


def _identity(recipe: Recipe) -> object:
    """What the checkpoint holds, found without fetching or building it."""
    content: object
    match recipe.checkpoint:
        case Local(folder=folder):
            content = fingerprints.folder_state(Path(folder))
        case Hub(repository=repository, revision=revision):
            content = [repository, revision]
        case Tiny(files=files, token_scales=scales):
            content = [files, scales, fingerprints.code("hf_checkpoint")]
        case Adapted(base=base, rank=rank):
            content = [_identity(base), rank]
    return [recipe.kind, recipe.trust_remote_code, content]
