"""The state of a group of tests in one run: a square of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from genai_compat.results.format import AGREEING, Outcome, Record, Stage
from genai_compat.results.runs import Run
from genai_compat.results.verdict import could_not_test, gaps, is_incompatibility


class State(Enum):
    AGREES = "✓", "agrees"
    LIMITED = "~", "known issues in some tests"
    KNOWN = "!", "known to be broken"
    FAILING = "✗", "fails"
    UNTESTED = "?", "could not test"
    MISSING = "∅", "missing"
    PARTIAL = "◐", "partial run"
    UNCOMPARED = "○", "nothing compared"
    UNSUPPORTED = "–", "unsupported"
    EMPTY = "·", "no tests"

    def __init__(self, symbol: str, meaning: str) -> None:
        self.symbol = symbol
        self.meaning = meaning


@dataclass(frozen=True)
class Square:
    state: State
    run: Run
    only: tuple[str, str] | None = None
    """Which tests: ("suite", "llm"), ("model", "phi3"), or ("cause", key) in all runs."""
    count: str = ""

    def __str__(self) -> str:
        return f"{self.state.symbol} {self.count}".rstrip()


def state_of(run: Run, tests: Sequence[Record]) -> State:
    """The worst that can be said of the tests. Only a full run that compared something agrees."""
    if run.missing:
        return State.MISSING
    others = [test for test in tests if test.outcome not in AGREEING]
    if any(map(is_incompatibility, others)):
        return State.FAILING
    if run.result.problems or any(map(could_not_test, others)):
        return State.UNTESTED
    if not tests:
        return State.EMPTY
    compared = any(test.compared and test.outcome in AGREEING for test in tests)
    known = [test for test in others if test.outcome is Outcome.KNOWN]
    # A model that cannot be exported or loaded is broken, even if its tokenizer agrees.
    if known and (not compared or _blocked(known, tests)):
        return State.KNOWN
    if len(others) == len(tests):
        return State.UNSUPPORTED
    if not run.result.is_full:
        return State.PARTIAL
    if known:
        return State.LIMITED
    return State.AGREES if compared else State.UNCOMPARED


def state_of_run(run: Run) -> State:
    state = state_of(run, run.result.tests)
    if state in (State.MISSING, State.FAILING):
        return state
    # These say already why the run proves less.
    is_telling = state in (State.KNOWN, State.UNSUPPORTED) or (
        state is State.PARTIAL and not run.result.complete
    )
    return State.UNTESTED if gaps(run.result) and not is_telling else state


def tally(tests: Sequence[Record]) -> str:
    """Agreeing tests, out of those that the cell supports."""
    outcomes = [test.outcome for test in tests]
    supported = len(outcomes) - outcomes.count(Outcome.UNSUPPORTED)
    return f"{sum(map(outcomes.count, AGREEING))}/{supported}" if supported else ""


def _blocked(known: Sequence[Record], tests: Sequence[Record]) -> bool:
    stopped = sum(test.stage in (Stage.EXPORT, Stage.LOAD) for test in known)
    return stopped > sum(test.outcome in AGREEING for test in tests)
