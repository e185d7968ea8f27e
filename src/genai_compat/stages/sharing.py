"""Within one command, cells whose exports are the same share GenAI's answers to a test."""

import json
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

from genai_compat.files import write_atomically
from genai_compat.stages import fingerprints, serve
from genai_compat.stages.calls import Call, Folder
from genai_compat.stages.excerpts import captured, excerpt
from genai_compat.stages.export_digest import export_digest
from genai_compat.stages.store import Store

T = TypeVar("T")


class _NotInTheStore(Exception):
    """The call names a file that a test made, and may write to. No digest says what it holds."""


class Sharing:
    """An answer may depend on the calls before it, so its key holds all of the test's calls so far.

    A failure is never shared: each cell meets it itself.
    """

    def __init__(
        self,
        folder: Path,
        store: Store,
        cell: str,
        runtime: str,
        unread_stamps: Callable[[], tuple[str, ...]],
    ) -> None:
        """`runtime` is equal for two cells only if the same GenAI runs their exports."""
        self._folder, self._store, self._cell, self._runtime = folder, store, cell, runtime
        self._find_unread = unread_stamps
        self.begin(None)

    def begin(self, test: str | None) -> None:
        """With None, nothing is shared until the next test."""
        self._key = test and fingerprints.digest([self._runtime, test])
        self._skipped: list[Callable[[], object]] = []
        self._has_run = False
        self.source: str | None = None
        """The cell in which GenAI gave all of this test's answers, unless it is this one."""

    def note_new_pipeline(self) -> None:
        self._key = self._key and fingerprints.digest([self._key, "new pipeline"])

    def answer(self, request: Call[T], variables: object, run: Callable[[], T]) -> T:
        """Another cell's answer to the request, or else that of `run`."""
        path = self._advance(request, variables)
        if path and not self._has_run and path.exists():
            self.source, value = json.loads(path.read_bytes(), object_hook=serve.decode)
            self._skipped.append(run)
            return cast(T, value)
        skipped, self._skipped, self._has_run, self.source = self._skipped, [], True, None
        # The pipeline must be in the state in which the earlier calls would have left it.
        for earlier in skipped:
            earlier()
        value = run()
        if path:
            write_atomically(path, json.dumps([self._cell, value], default=serve.encode))
        return value

    def _advance(self, request: Call[object], variables: object) -> Path | None:
        try:
            self._key = self._key and fingerprints.digest(
                [self._key, variables, self._content(request)]
            )
        except _NotInTheStore:
            self._key = None
        return self._folder / self._key if self._key else None

    def _content(self, value: object) -> object:
        """The value with each path replaced by what is there."""
        match value:
            case Call(function=function, arguments=arguments):
                return [excerpt(function), self._content([captured(function), dict(arguments)])]
            case Folder():
                return self._content(str(value.fetch()))
            case dict():
                return {key: self._content(each) for key, each in value.items()}
            case list() | tuple():
                return [self._content(each) for each in value]
            case str() if os.path.isabs(value):  # noqa: PTH117 - most texts are no paths
                return self._stored(Path(value))
        return value

    def _stored(self, path: Path) -> list[str]:
        artifact = self._store.artifact_with(path)
        if artifact is None:
            raise _NotInTheStore
        return [export_digest(artifact, self._unread), path.relative_to(artifact).as_posix()]

    @cached_property
    def _unread(self) -> tuple[str, ...]:
        return self._find_unread()
