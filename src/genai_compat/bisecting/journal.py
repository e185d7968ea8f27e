"""What an unfinished search has seen, so that running it again repeats no probe."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from genai_compat import ownership
from genai_compat.bisecting.observations import Observation
from genai_compat.files import write_atomically


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen: dict[str, Observation] = {}
        try:
            self._seen = msgspec.json.decode(path.read_bytes(), type=dict[str, Observation])
        except (FileNotFoundError, msgspec.DecodeError):
            ownership.make_way(path)

    def __len__(self) -> int:
        return len(self._seen)

    def recall(self, key: str, observe: Callable[[], Observation]) -> Observation:
        if key not in self._seen:
            self._seen[key] = observe()
            write_atomically(self._path, msgspec.json.encode(self._seen))
        return self._seen[key]

    def discard(self) -> None:
        self._seen.clear()
        self._path.unlink(missing_ok=True)
