"""What the running test has established, beyond not having failed."""

import math
from dataclasses import dataclass, field
from threading import Thread, current_thread


@dataclass
class Evidence:
    compared: bool = False
    answered: bool = False
    """Whether GenAI answered a request."""
    inspected: bool = False
    """Whether the runtime's OpenVINO looked into an export."""
    traits: set[str] = field(default_factory=set)
    """Of the models and the backends that ran, such as "sliding-window" and "paged"."""
    ties: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    details: dict[str, str | float | bool] = field(default_factory=dict)
    thread: Thread = field(default_factory=current_thread)
    """The one that runs the test."""
    thread_failures: list[BaseException] = field(default_factory=list)
    """What was raised in any other, from where it may never reach the test."""


# A process runs one test at a time.
_stack = [Evidence()]


def begin() -> Evidence:
    _stack[0] = Evidence()
    return _stack[0]


def current() -> Evidence:
    return _stack[0]


def keep_if_in_a_thread(failure: BaseException) -> None:
    """A pool of threads drops an exception that nobody asks it for."""
    if current_thread() is not current().thread:
        current().thread_failures.append(failure)


def note(**details: str | float | bool) -> None:
    """Keep measurements or facts in the test's record."""
    current().details.update({name: _storable(value) for name, value in details.items()})


def _storable(value: str | float | bool) -> str | float | bool:
    """JSON holds neither NumPy's numbers nor NaN."""
    if isinstance(value, str | bool):
        return value
    return float(value) if math.isfinite(value) else str(value)
