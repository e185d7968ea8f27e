"""What a test asked of the libraries."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from genai_compat.stages import runtime
from genai_compat.stages.calls import Call, Folder
from genai_compat.stages.failure import StageFailure


@dataclass(eq=False)
class RecordedCall:
    """One call, with its answer or its failure."""

    call: Call[Any]
    is_genai: bool
    answer: Any = None
    failure: StageFailure | None = None
    is_explanation: bool = False
    """A comparison made it, to spell a token or to ask for optimum's second opinion."""

    @property
    def is_telling(self) -> bool:
        """Whether the test asked for it and got an answer. Loading is part of the next call."""
        is_loading = self.call.function.__module__ == runtime.__name__
        return not (self.is_explanation or self.failure or is_loading)


@dataclass
class Recording:
    steps: list[RecordedCall] = field(default_factory=list)
    folders: dict[str, Folder] = field(default_factory=dict)
    """The checkpoints and exports, by their paths on this machine."""
    unmade: dict[StageFailure, Folder] = field(default_factory=dict)
    """Those that could not be made."""
    pictures: list[tuple[Any, Call[Any]]] = field(default_factory=list)
    """Each sample picture, with the call that drew it."""
    harness_folders: tuple[Path, ...] = ()
    """Where no script can look: the cache, this package, and the test's `tmp_path`."""
    ask: Callable[[bool, str], object] | None = None
    """Evaluates a program's last line in GenAI's process (True) or in the reference's."""
