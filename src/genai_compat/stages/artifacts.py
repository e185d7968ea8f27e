"""The stored stages: checkpoints, references and exports, each made only when it is missing."""

import json
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from genai_compat.models.recipe import Hub, Local
from genai_compat.results.format import Stage
from genai_compat.stages import fingerprints, hub, serve, wheels
from genai_compat.stages.calls import Call, Folder
from genai_compat.stages.child import Child
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.store import Store

T = TypeVar("T")

OUTPUT = ""
"""Pass this as `output` to a call that fills a folder. The store puts the real path there."""
# Generous, since a user's model may be large: this only ends a true hang.
_TIMEOUT = 3600


def local_folder(path: str | Path) -> Folder:
    """A folder that is there already, known by the state of its files."""
    return Folder(Local(str(path)), fingerprints.folder_state(Path(path)), lambda: Path(path))


class Artifacts:
    def __init__(self, store: Store, announce: Callable[[str], None], *, ignore_caps: bool) -> None:
        self._store, self._announce, self.ignore_caps = store, announce, ignore_caps
        # Two processes, because exporting patches transformers and the reference must not see it.
        self._children = {stage: Child(sys.executable) for stage in (Stage.REFERENCE, Stage.EXPORT)}
        self._folders: dict[str, Path | StageFailure] = {}
        self._turns: dict[str, threading.Lock] = {}
        self._closing = threading.Event()

    def download(self, pinned: Hub) -> Folder:
        identity = [pinned.repository, pinned.revision, sorted(pinned.files)]
        return Folder(
            pinned, identity, lambda: self._once(repr(pinned), lambda: hub.download(pinned))
        )

    def unpacked(self, wheel: wheels.Wheel) -> Path:
        """The folder of the wheel's data files, which all cells share."""
        key, make = fingerprints.digest(astuple(wheel)), partial(wheels.unpack, wheel)
        return self._once(key, lambda: self._obtain(Stage.DOWNLOAD, "checkpoints", key, make))

    def checkpoint(self, call: Call[None]) -> Folder:
        """The folder that the call fills, in the reference's process."""
        return self._folder(Stage.REFERENCE, "checkpoints", call, "")

    def export(self, call: Call[None], name: str, *, is_traced: bool) -> Folder:
        """The folder that the call fills, in the exporter's process."""
        # A failed trace leaves torch with pointers into its graph, which the next trace follows.
        notice = f"exporting {name}"
        return self._folder(Stage.EXPORT, "exports", call, notice, error_spoils=is_traced)

    def answer(self, stage: Stage, call: Call[T]) -> T:
        """What the call returns, in the reference's process or in the exporter's."""

        def make(folder: Path) -> None:
            answer = self._children[stage].make(call, stage, _TIMEOUT)
            (folder / "answer.json").write_text(json.dumps(answer, default=serve.encode))

        stored = self._obtain(stage, "answers", fingerprints.key(stage, call), make) / "answer.json"
        return cast(T, json.loads(stored.read_bytes(), object_hook=serve.decode))

    def fetch_ahead(self, folders: Iterable[Folder]) -> None:
        """Make these in the background, while references and GenAI run."""

        def fetch_all() -> None:
            for folder in folders:
                if self._closing.is_set():
                    return
                # The tests that need the folder will report it.
                with suppress(StageFailure):
                    folder.fetch()

        threading.Thread(target=fetch_all, daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        for child in self._children.values():
            child.close()

    def _folder(
        self, stage: Stage, kind: str, call: Call[None], notice: str, *, error_spoils: bool = False
    ) -> Folder:
        def make(folder: Path) -> None:
            if notice:
                self._announce(notice)
            filling = call.but(output=str(folder))
            self._children[stage].make(filling, stage, _TIMEOUT, error_spoils=error_spoils)

        key = fingerprints.key(stage, call)
        return Folder(
            call, key, lambda: self._once(key, lambda: self._obtain(stage, kind, key, make))
        )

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
