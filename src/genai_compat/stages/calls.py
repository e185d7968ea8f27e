"""Typed calls of functions that run in a child process."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, ParamSpec, TypeVar, cast

from genai_compat.models.recipe import Hub, Local

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True, eq=False)
class Call(Generic[T_co]):
    """A function with its arguments. These are plain data, NumPy arrays, folders or kept calls."""

    function: Callable[..., T_co]
    arguments: Mapping[str, object]
    shelf: str = ""
    """Where the child keeps the result, if later calls are to use it."""
    room: int = 1
    """How many results that shelf holds."""
    edition: int = 0
    """A kept result serves only the calls of its own edition."""

    def but(self, **arguments: object) -> "Call[T_co]":
        return replace(self, arguments={**self.arguments, **arguments})

    def kept(self, shelf: str, room: int = 1, edition: int = 0) -> T_co:
        """Stands for the result as an argument of other calls. The child makes it only once."""
        return cast(T_co, replace(self, shelf=shelf, room=room, edition=edition))


def call(function: Callable[P, T], /, *positional: P.args, **named: P.kwargs) -> Call[T]:
    """The call that `function(...)` would be, for a child to make."""
    bound = inspect.signature(function).bind(*positional, **named)
    arguments: dict[str, object] = {}
    for name, value in bound.arguments.items():
        is_rest = bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        arguments |= value if is_rest else {name: value}
    return Call(function, arguments)


@dataclass(frozen=True, eq=False)
class Folder:
    """A checkpoint or an export, which is fetched or made only when a call really needs it."""

    origin: Hub | Local | Call[None]
    identity: object
    """Says what the folder holds, and so goes into keys in place of its path."""
    fetch: Callable[[], Path]

    @property
    def argument(self) -> str:
        """Stands for the path as an argument of a call."""
        return cast(str, self)
