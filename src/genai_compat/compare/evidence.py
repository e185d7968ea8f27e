"""What the running test has established, beyond not having failed."""

from dataclasses import dataclass, field


@dataclass
class Evidence:
    compared: bool = False
    ties: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    details: dict[str, str | float | bool] = field(default_factory=dict)


# A process runs one test at a time.
_stack = [Evidence()]


def begin() -> Evidence:
    _stack[0] = Evidence()
    return _stack[0]


def current() -> Evidence:
    return _stack[0]


def note(**details: str | float | bool) -> None:
    """Keep measurements or facts in the test's record."""
    current().details.update(details)
