"""What a pipeline's package gives `explore`: `SPACE` in `space.py`, and `ORACLE` in `oracle.py`.

The first is imported by the command, which has no NumPy. The second is imported in a cell, which
has no hypothesis. docs/explore.md has an example.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

from msgspec import Struct

from genai_compat.pipelines import PIPELINES


class BaseCase(Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    """One request to one pipeline, as plain data."""

    model: str
    """The name of a recipe."""
    before: tuple[Any, ...] = ()
    """What the same pipeline was asked earlier. A subclass declares it again, with its own type."""


C = TypeVar("C", bound=BaseCase)


@dataclass(frozen=True, kw_only=True)
class Space(Generic[C]):
    """How the cases of one suite are drawn and shrunk."""

    suite: str
    plain_cases: Sequence[C]
    """The simplest request to each pipeline that is to be searched."""
    draw: Callable[[C, int], Sequence[C]]
    """Cases for the pipeline of that plain case. The same number gives the same cases."""
    features: Callable[[C], dict[str, C]]
    """What sets a case apart from a plain one, by name, each with the case that lacks it."""
    incidental: frozenset[str] = frozenset()
    """Features that only decide whether a fault happens to show, and so tell no two apart."""
    further_steps: Callable[[C], Iterable[C]] = lambda _: ()
    """Other simpler forms of a case, such as one with a shorter list."""
    is_defined: Callable[[C], bool] = lambda _: True
    """Whether a simpler form still has one right answer."""
    must_be_refused: Callable[[C], bool] = lambda _: False
    """A suite in which only such cases pass has compared nothing."""


@dataclass(frozen=True)
class KnownFault(Generic[C]):
    """How a known issue shows in generated cases."""

    name: str
    needs: Callable[[C], object]
    symptom: str
    """A regular expression for a text like "mismatch of score: ..." or "error at generate: ..."."""
    variants: Callable[[C], Sequence[C]]
    """If this fault is all that is wrong with a case, one of these passes."""
    example: C | None = None
    """The suite runs it, so that the issue is seen to be fixed. Without one, another test does."""

    def explains(self, case: C, symptom: str) -> bool:
        return bool(self.needs(case) and re.search(self.symptom, symptom))


def brought_by_pipelines(module: str) -> Iterator[Any]:
    """Each `SPACE`, for "space", or each `ORACLE`, for "oracle"."""
    for home in sorted({pipeline.home for pipeline in PIPELINES.values()}):
        if find_spec(f"{home}.{module}"):
            yield getattr(import_module(f"{home}.{module}"), module.upper())
