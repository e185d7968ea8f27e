"""The result file: one run of the suite in one cell, on one runtime."""

from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, field

FORMAT = 1
LONGEST_PICTURE_SIDE = 128
Png = Annotated[bytes, Meta(max_length=64 * 2**10)]
"""A PNG file, which JSON holds as base64. Even noise of the longest side fits the limit."""


class Outcome(StrEnum):
    PASS = "pass"
    TIE = "tie"
    MISMATCH = "mismatch"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    KNOWN = "known"
    FIXED = "fixed"
    UNSUPPORTED = "unsupported"


AGREEING = frozenset({Outcome.PASS, Outcome.TIE})
BROKEN = frozenset({Outcome.MISMATCH, Outcome.ERROR, Outcome.CRASH, Outcome.TIMEOUT})
FAILING = BROKEN | {Outcome.FIXED}


class Stage(StrEnum):
    INSTALL = "install"
    DOWNLOAD = "download"
    REFERENCE = "reference"
    EXPORT = "export"
    LOAD = "load"
    GENERATE = "generate"


class Fault(StrEnum):
    """Where the cause of a mismatch lies."""

    TOKENIZER = "tokenizer"
    EXPORT = "export"
    RUNTIME = "runtime"
    REFERENCE = "reference"
    UNDETERMINED = "undetermined"


class Difference(Struct, frozen=True, kw_only=True):
    """The first place where two outputs part."""

    row: int = 0
    position: int
    prefix: str
    expected: str
    actual: str
    margin: float | None = None
    """How far the reference scored the actual token below its own choice."""


class Pictures(Struct, frozen=True, kw_only=True):
    """The picture, or the frame of a video, that differs most. A large one is scaled down."""

    expected: Png
    actual: Png
    difference: Png
    """Black where the two agree, and brightest where they differ most."""
    caption: str = ""
    """Which picture it is, and the error that the brightest point stands for."""


class WrongAnswer(Struct, frozen=True, kw_only=True):
    """What tells one mismatch of a test from another."""

    fault: Fault
    row: int = 0
    position: int | None = None
    """Where the outputs part. None where they part only in their scores or values."""
    output: str
    """All that GenAI answered: its token ids, its text or its values."""
    scores: tuple[float | None, ...] = ()
    """Its scores, whose last digits vary between CPUs. JSON has null for NaN and infinity."""


class ReferenceSummary(Struct, frozen=True, kw_only=True):
    """Enough of a test's references to see them change from one cell to the next."""

    digest: str
    excerpt: str


class Record(Struct, kw_only=True):
    """What happened to one test."""

    id: str
    outcome: Outcome
    stage: Stage | None = None
    message: str = ""
    seconds: float = 0.0
    suite: str = ""
    model: str = ""
    compared: bool = False
    """Whether the test set GenAI's output against a reference."""
    examined: bool | None = None
    """Whether the runtime answered it, or looked into an export. None in a result of 0.1.0."""
    export_only: bool = False
    """Whether it only looked into an export, as a graph check does, and so never reached GenAI."""
    own: bool = False
    """Whether it is outside this project's suites, as a user's test is."""
    machine_trouble: bool = False
    """The disk, the memory or the network failed, which says nothing about compatibility."""
    fault: Fault | None = None
    difference: Difference | None = None
    pictures: Pictures | None = None
    answer: WrongAnswer | None = None
    traits: tuple[str, ...] = ()
    """Of the models and the backends that the test ran, such as "sliding-window" and "paged"."""
    reference: ReferenceSummary | None = None
    observed: Outcome | None = None
    """The outcome that `known` or `fixed` stands in for."""
    known_issue: str | None = None
    reason: str = ""
    """What that known issue gives as the cause, with its link."""
    remedy: str = ""
    """What that known issue says to do."""
    details: dict[str, str | float | bool] = {}


class Selection(Struct, frozen=True, kw_only=True):
    """How a run was narrowed. The default is the whole suite."""

    suites: tuple[str, ...] = ()
    quick: bool = False
    filters: tuple[str, ...] = ()
    """The pytest arguments that left tests out."""


class Host(Struct, frozen=True, kw_only=True):
    cpu: str = ""
    cpu_features: tuple[str, ...] = ()
    platform: str = ""
    python: str = ""


class Slot(NamedTuple):
    """A place in the grid, which one full run can fill."""

    matrix: str | None
    cell: str
    runtime: str | None


class Result(Struct, kw_only=True):
    format: int
    cell: str
    matrix: str | None = None
    """The name of the user's own matrix file that the cell is from."""
    runtime: str | None = None
    """The GenAI release or build that ran the exports, where it was not the cell's own."""
    packages: dict[str, str]
    runtime_packages: dict[str, str]
    complete: bool = False
    selection: Selection = field(default_factory=Selection)
    overrides: dict[str, str] = {}
    """Departures from the declared cell, by option name: {"with": "torch==2.9.1"}."""
    host: Host = field(default_factory=Host)
    genai_build: str = ""
    rerun: str = ""
    """A command that runs this cell again; append ` -- TEST_ID` for one test."""
    test_options: tuple[str, ...] = ()
    """What pytest needs besides a test's id, such as the `--model` of `check`."""
    started: str = ""
    seconds: float = 0.0
    genai_seconds: float = 0.0
    """The part of `seconds` spent inside GenAI's own calls."""
    problems: list[str] = []
    """Why the run, or a part of it, could not test."""
    compared_on: str | None = None
    """Where this released runtime examined nothing: the one that ran the same exports beside it."""
    collected: int | None = None
    """How many tests the run set out to do."""
    tests: list[Record]

    @property
    def slot(self) -> Slot:
        return Slot(self.matrix, self.cell, self.runtime)

    @property
    def is_on_a_candidate(self) -> bool:
        """A build's name is its version, a hyphen and its content's digest."""
        return "-" in (self.runtime or "")

    @property
    def is_full(self) -> bool:
        """Whether this run may stand for its cell."""
        return self.complete and self.selection == Selection() and not self.overrides
