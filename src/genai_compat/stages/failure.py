"""A stage that gave no answer."""

import re

from genai_compat.redaction import redact
from genai_compat.results.format import Outcome, Stage

_MACHINE_TROUBLE = re.compile(
    r"No space left on device|Disk quota exceeded|not enough space on the disk|iostream error"
    r"|Read-only file system|Too many open files|MemoryError|annot allocate memory|SIGKILL"
    r"|SIGTERM|SIGINT"
)


class StageFailure(Exception):
    def __init__(self, stage: Stage, message: str, outcome: Outcome = Outcome.ERROR) -> None:
        super().__init__(redact(message))
        self.stage, self.outcome = stage, outcome

    @property
    def is_machine_trouble(self) -> bool:
        """SIGKILL and its like come from outside: the kernel out of memory, or a person."""
        return self.stage is Stage.DOWNLOAD or _MACHINE_TROUBLE.search(str(self)) is not None
