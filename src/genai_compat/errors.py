"""Exit statuses, and the errors that end a command with a message in place of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum


class ExitStatus(IntEnum):
    OK = 0
    INCOMPATIBLE = 1
    BAD_USAGE = 2
    COULD_NOT_TEST = 3


_PRECEDENCE = (ExitStatus.BAD_USAGE, ExitStatus.INCOMPATIBLE, ExitStatus.COULD_NOT_TEST)


def worst(statuses: Iterable[ExitStatus]) -> ExitStatus:
    seen = set(statuses)
    return next((status for status in _PRECEDENCE if status in seen), ExitStatus.OK)


class CompatError(Exception):
    """A failure that the user can act on. Its text names the input, the rule and the next step."""

    status: ExitStatus


class BadInput(CompatError):
    status = ExitStatus.BAD_USAGE


class CouldNotTest(CompatError):
    status = ExitStatus.COULD_NOT_TEST


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing where no choice is close."""
    matches = get_close_matches(typed.lower(), list(choices), n=1)
    return f" Did you mean {matches[0]!r}?" if matches else ""
