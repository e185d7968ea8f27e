"""The GenAI processes that serve one test at a time."""

import threading
from collections.abc import Callable, Mapping

from genai_compat.stages.child import Child


class Slot:
    """One process for each set of environment variables."""

    def __init__(self, python: str, inherited: Mapping[str, str]) -> None:
        self._python, self._inherited = python, inherited
        self._children: dict[str, Child] = {}
        self._preparing: threading.Thread | None = None
        self.edition = 0
        """Rises when the pipelines that are loaded here may no longer be used."""

    @property
    def busy_seconds(self) -> float:
        return sum(child.busy_seconds for child in self._children.values())

    def child(self, variables: dict[str, str]) -> Child:
        if repr(variables) not in self._children:
            self._children[repr(variables)] = Child(self._python, variables, self._inherited)
        return self._children[repr(variables)]

    def prepare(self, work: Callable[[], None]) -> None:
        """Does the work in the background."""
        self.wait()
        self._preparing = threading.Thread(target=work, daemon=True)
        self._preparing.start()

    def wait(self) -> None:
        """So that no load falls between two calls of a test, and pushes its pipeline out."""
        if self._preparing:
            self._preparing.join()

    def close(self) -> None:
        for child in list(self._children.values()):
            child.close()
