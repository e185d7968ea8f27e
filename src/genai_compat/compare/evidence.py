"""What the running test has established, beyond not having failed."""

import math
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
    current().details.update({name: _storable(value) for name, value in details.items()})


def _storable(value: str | float | bool) -> str | float | bool:
    """JSON holds neither NumPy's numbers nor NaN."""
    if isinstance(value, str | bool):
        return value
    return float(value) if math.isfinite(value) else str(value)
