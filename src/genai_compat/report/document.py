"""What a report says, apart from its format."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

from genai_compat.redaction import redact
from genai_compat.report.squares import Square, State
from genai_compat.results.runs import Run, version_order

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

Entry = str | Square

# Among a cell's hundred packages, these are shown first.
MAIN_PACKAGES = ("transformers", "optimum-intel", "torch", "openvino-genai", "openvino-tokenizers")
# Control characters, line separators, and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Layout(Enum):
    GRID = "grid"
    """Squares, of which none is left out."""
    COLUMNS = "columns"
    PROSE = "prose"
    """Entries too long to stand side by side in a terminal. The first two sum up a row."""


@dataclass(frozen=True)
class Table:
    """The title and the note are the product's own words. All else may come from a file."""

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    layout: Layout = Layout.PROSE
    unabridged: Sequence[str] = ()
    """For each row, what its ranges and its "and 8 more" stand for. The page's filter reads it."""

    def shown(self, limit: int) -> Sequence[Sequence[Entry]]:
        """A list is cut to its first rows; a grid is not."""
        return self.rows if self.layout is Layout.GRID else self.rows[:limit]


@dataclass(frozen=True)
class Document:
    title: str
    headline: str
    all_tables: Sequence[Table]
    commands: Sequence[str] = ()

    @property
    def tables(self) -> list[Table]:
        return [table for table in self.all_tables if table.rows]

    @property
    def states(self) -> list[State]:
        entries = (entry for table in self.tables for row in table.rows for entry in row)
        used = {entry.state for entry in entries if isinstance(entry, Square)}
        return [state for state in State if state in used]

    @property
    def legend(self) -> str:
        return ", ".join(f"{state.symbol} {state.meaning}" for state in self.states)


@lru_cache(maxsize=4096)
def printable(text: str) -> str:
    """One line, without credentials or any character that a terminal would act on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], redact(text))


def clipped(text: str, length: int = 200) -> str:
    # Redacted first: half of a credential would no longer be recognised.
    text = redact(text) if len(text) > length else text
    return text if len(text) <= length else text[: length - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str], limit: int = 4, separator: str = ", ") -> str:
    unique = [name for name in dict.fromkeys(names) if name]
    rest = f" and {len(unique) - limit} more" if len(unique) > limit else ""
    return separator.join(unique[:limit]) + rest


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def spans(chosen: Iterable[str], order: Iterable[str], limit: int = sys.maxsize) -> str:
    """Neighbours in `order` are written as one range, from the first to the last."""
    stretches = [
        list(names) for inside, names in groupby(order, set(chosen).__contains__) if inside
    ]
    return listed((s[0] if len(s) == 1 else f"{s[0]} – {s[-1]}" for s in stretches), limit)


class Places:
    """Names some of a report's runs in a few words."""

    def __init__(self, runs: Sequence[Run]) -> None:
        by_runtime = grouped(runs, lambda run: run.result.runtime)
        self._runtimes = sorted(filter(None, by_runtime), key=version_order)
        self._cells = {
            runtime: list(dict.fromkeys(run.short_cell for run in group))
            for runtime, group in by_runtime.items()
        }

    def __call__(self, runs: Iterable[Run]) -> str:
        # Runtimes on which the same cells are meant share one phrase.
        phrases = defaultdict(list)
        by_runtime = grouped(dict.fromkeys(runs), lambda run: (run.result.runtime, run.scope))
        for (runtime, scope), group in by_runtime.items():
            cells = spans((run.short_cell for run in group), self._cells[runtime], limit=4)
            phrases[cells, scope, runtime is None].append(runtime or "")
        words = (
            cells + ("" if own else f" on {spans(runtimes, self._runtimes)}") + scope
            for (cells, scope, own), runtimes in phrases.items()
        )
        return clipped(listed(words, separator="; "))
