"""The shipped faults in matrices/shipped_faults/, and what counts as catching one."""

import re
import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from genai_compat.errors import BadInput
from genai_compat.files import read_toml
from genai_compat.paths import MATRICES
from genai_compat.results.format import AGREEING, BROKEN, Outcome, Record, Stage

FOLDER = MATRICES / "shipped_faults"
_RELEASE = "{release}"


class ChosenTest(Struct, frozen=True):
    """One test, and the options of `genai-compat run` that choose its cell and runtime."""

    options: tuple[str, ...]
    test: str


class Replay(Struct, frozen=True, forbid_unknown_fields=True):
    """The test that catches a fault, and how it fails on the bad release."""

    test: str
    run: str
    outcome: Outcome
    message: str
    stage: Stage | None = None

    def __post_init__(self) -> None:
        if _RELEASE not in self.run + self.test:
            raise ValueError(f"`run` or `test` must hold {_RELEASE}")
        if self.outcome not in BROKEN:
            raise ValueError(f"`outcome` must be one of {', '.join(sorted(BROKEN))}")
        try:
            matches_anything = re.search(self.message, "")
        except re.error as error:
            raise ValueError(f"`message` is not a regular expression: {error}") from None
        if matches_anything:
            raise ValueError("`message` matches any failure")

    def on(self, release: str) -> ChosenTest:
        options = shlex.split(self.run.replace(_RELEASE, release))
        return ChosenTest(tuple(options), self.test.replace(_RELEASE, release))

    def objection(self, bad: Record, good: Record) -> str:
        """Why these records of the bad and the good release do not show the fault, or ""."""
        is_as_said = bad.outcome is self.outcome and self.stage in (None, bad.stage)
        if not (is_as_said and re.search(self.message, bad.message)):
            return f"the bad release gives {_summary(bad)}"
        return "" if good.outcome in AGREEING else f"the good release gives {_summary(good)}"


class ShippedFault(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    fix: Annotated[str, Meta(pattern=r"^(genai|tokenizers)#\d+$")]
    symptom: str
    bad: str
    good: str
    replay: Replay | None = None
    """None for a fault that the suite misses."""
    note: str = ""

    @property
    def trials(self) -> list[ChosenTest]:
        return [self.replay.on(self.bad), self.replay.on(self.good)] if self.replay else []


class _File(Struct, forbid_unknown_fields=True):
    fault: list[ShippedFault]


def load_faults(folder: Path = FOLDER) -> dict[str, list[ShippedFault]]:
    """The faults of each file, under the file's stem."""
    files = {path.stem: read_toml(path, _File).fault for path in sorted(folder.glob("*.toml"))}
    if not any(files.values()):
        raise BadInput(f"{folder} lists no fault.")
    names = Counter(fault.name for faults in files.values() for fault in faults)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise BadInput(f"{folder}: {repeated[0]} is listed twice. Keep one.")
    return files


def _summary(record: Record) -> str:
    words = " ".join(record.message.split())[:300]
    return f"{record.outcome}: {words}" if words else str(record.outcome)
