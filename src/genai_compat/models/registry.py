"""The catalogue of language architectures, as `genai-compat catalogue` writes it."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from packaging.requirements import Requirement
from packaging.version import Version

from genai_compat.errors import BadInput
from genai_compat.files import read_text
from genai_compat.models.recipe import Limit, since
from genai_compat.paths import MATRICES

CATALOGUE = MATRICES / "architectures.json"
Bounds = tuple[str | None, str | None]
"""The lowest and the highest transformers that an exporter takes for a type."""


class Switch(Struct, frozen=True, omit_defaults=True):
    """A field of the config that turns a trait on."""

    default: Any
    since: str | None = None
    """The release that brought it, if that is later than the architecture's."""


class Entry(Struct, frozen=True, omit_defaults=True):
    """One registered type. It has a `config` or a `reason`."""

    reason: str = ""
    """Why it can have no recipe."""
    since: str | None = None
    """The first transformers that has it, unless the oldest cell does."""
    until: str | None = None
    """The first transformers that no longer has it."""
    exporters: dict[str, Bounds] = {}
    """By each release of optimum-intel that registers it."""
    config: dict[str, Any] = {}
    large: list[str] = []
    """Sizes that no rule shrinks. An override must set them."""
    switches: dict[str, Switch] = {}


class Registry(Struct, frozen=True):
    cells: list[tuple[str, str]]
    """The pairs of transformers and optimum-intel that were read, oldest first."""
    exporters: list[str]
    """The releases of optimum-intel among them, oldest first."""
    types: dict[str, Entry]

    def limits(self, name: str) -> tuple[Limit, ...]:
        """Where both libraries have this type."""
        entry = self.types[name]
        limits = [since(entry.since)] if entry.since else []
        if entry.until:
            reason = f"transformers {entry.until} dropped the architecture"
            limits.append(Limit(f"transformers<{entry.until}", reason))
        return (*limits, *self._exporters_limits(entry))

    def _exporters_limits(self, entry: Entry) -> Iterator[Limit]:
        """A release that no cell has is taken to be like the next one that a cell has."""
        previous: str | None = None
        for bounds, alike in groupby(self.exporters, entry.exporters.get):
            *_, last = alike
            start = [f"optimum-intel>{previous}"] if previous else []
            end = [f"optimum-intel<={last}"] if last != self.exporters[-1] else []
            if bounds:
                yield from _bounded(bounds, (*start, *end))
            else:
                needs = f"optimum-intel>{last}" if end else f"optimum-intel<={previous}"
                yield Limit(needs, "this optimum-intel does not export the type", tuple(start))
            previous = last


@cache
def bundled() -> Registry:
    return read(CATALOGUE)


def read(path: Path) -> Registry:
    try:
        return msgspec.json.decode(read_text(path), type=Registry)
    except msgspec.DecodeError as error:
        raise BadInput(f"{path}: {error}. `genai-compat catalogue` writes it anew.") from None


def admitted_transformers(limits: Iterable[Limit]) -> list[str]:
    """Releases that these limits admit, each with the exporter that the matrix gives it.

    Beside the cells' releases it tries one on each side of them, and those that the limits name.
    """
    parsed = ((limit, Requirement(limit.needs)) for limit in limits)
    own = {limit: needs for limit, needs in parsed if needs.name.lower() == "transformers"}
    named = [each.version.removesuffix(".*") for needs in own.values() for each in needs.specifier]
    cells = bundled().cells
    pairs = [*cells, *((release, _exporter_for(release, cells)) for release in ("0", "99", *named))]
    return [
        release
        for release, exporter in pairs
        if not any(
            limit.rules_out({"transformers": release, "optimum-intel": exporter}) for limit in own
        )
    ]


def _exporter_for(release: str, cells: list[tuple[str, str]]) -> str:
    later = (exporter for own, exporter in cells if Version(own) >= Version(release))
    return next(later, cells[-1][1])


def _bounded(bounds: Bounds, when: tuple[str, ...]) -> Iterator[Limit]:
    lowest, highest = bounds
    ends = [f">={lowest}"] * bool(lowest) + [f"<={highest}"] * bool(highest)
    reason = f"optimum-intel refuses the export: requires `transformers{','.join(ends)}`"
    for end in ends:
        yield Limit(f"transformers{end}", reason, when, is_cap=end.startswith("<"))
