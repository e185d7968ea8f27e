"""A stage that gave no answer."""

import re

from genai_compat.redaction import redact
from genai_compat.results import crashes
from genai_compat.results.format import Outcome, Stage

_MACHINE_TROUBLE = re.compile(
    r"No space left on device|quota exceeded|not enough space on the disk|iostream error"
    r"|Read-only file system|Too many open files|MemoryError|annot allocate memory|bad_alloc"
    r"|File too large|Input/output error|Cannot write to the cache"
    rf"|^The process [\w ]+ \({crashes.STOPPED}\)"
)


def names_machine_trouble(message: str) -> bool:
    return _MACHINE_TROUBLE.search(message) is not None


class StageFailure(Exception):
    def __init__(self, stage: Stage, message: str, outcome: Outcome = Outcome.ERROR) -> None:
        super().__init__(redact(message))
        self.stage, self.outcome = stage, outcome

    @property
    def is_machine_trouble(self) -> bool:
        return self.stage is Stage.DOWNLOAD or names_machine_trouble(str(self))
