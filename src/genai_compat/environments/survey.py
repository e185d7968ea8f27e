"""The size of the cache, from a record of the last survey and a look at what has changed since.

Measuring it all takes seconds: an environment has some 40,000 files, and a cell stores thousands of
answers. The record only saves time. Nothing is removed on its word.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from genai_compat.environments.building import ENVIRONMENTS
from genai_compat.environments.entries import Entry, entry_at, homes, last_use
from genai_compat.environments.leases import RUNS
from genai_compat.files import write_atomically
from genai_compat.paths import cache_folder


class Tally(Struct, kw_only=True):
    """The finished entries of one folder."""

    kind: str
    inodes: dict[str, int] = {}
    """Of each entry, by its name. They show which have been replaced."""
    uses: dict[str, float] = {}
    """When each environment was last used, since Python then adds bytecode to it."""
    files: dict[int, int] = {}
    """Sizes by inode."""


class Survey(Struct, frozen=True):
    tallies: list[Tally]
    unfinished: list[Entry]

    @property
    def kinds(self) -> list[str]:
        parts = self._parts(None)
        return list(dict.fromkeys(each.kind for each in parts if each.files))

    def count(self, kind: str | None = None) -> int:
        return sum(len(x.inodes) if isinstance(x, Tally) else 1 for x in self._parts(kind))

    def size(self, kind: str | None = None) -> int:
        files: dict[int, int] = {}
        for part in self._parts(kind):
            files |= part.files
        return sum(files.values())

    def _parts(self, kind: str | None) -> Iterable[Tally | Entry]:
        parts: list[Tally | Entry] = [*self.tallies, *self.unfinished]
        return [each for each in parts if kind in (None, each.kind)]


def survey() -> Survey:
    stored = _stored()
    tallies: dict[str, Tally] = {}
    unfinished: list[Entry] = []
    for kind, folder in homes():
        tallies[str(folder)] = _updated(stored.get(str(folder)), kind, folder, unfinished)
    # A read-only or full cache is measured all the same.
    if tallies:
        with suppress(OSError):
            write_atomically(record_path(), msgspec.msgpack.encode(tallies))
    return Survey(list(tallies.values()), unfinished)


def record_path() -> Path:
    return cache_folder() / RUNS / "genai-compat-sizes"


def _stored() -> dict[str, Tally]:
    try:
        return msgspec.msgpack.decode(record_path().read_bytes(), type=dict[str, Tally])
    except (OSError, msgspec.DecodeError):
        return {}


def _updated(tally: Tally | None, kind: str, folder: Path, unfinished: list[Entry]) -> Tally:
    present = _inodes_in(folder)
    # It is not on record which files went with an entry, so its whole folder is measured again.
    if tally is None or not tally.inodes.items() <= present.items():
        tally = Tally(kind=kind)
    sizes: dict[int, int] = {}
    for name in [*(present.keys() - tally.inodes.keys()), *_used_since(tally, folder)]:
        entry = entry_at(kind, folder / name, sizes)
        if entry and entry.whole:
            tally.inodes[name] = present[name]
            tally.files |= entry.files
            if kind == ENVIRONMENTS:
                tally.uses[name] = entry.used
        elif entry:
            unfinished.append(entry)
    return tally


def _inodes_in(folder: Path) -> dict[str, int]:
    inodes = {}
    with os.scandir(folder) as children:
        for child in children:
            if not child.name.endswith(".lock"):
                # Windows has to ask for the inode, and a draft may be gone by then.
                with suppress(FileNotFoundError):
                    inodes[child.name] = child.inode()
    return inodes


def _used_since(tally: Tally, folder: Path) -> list[str]:
    names = []
    for name, used in tally.uses.items():
        with suppress(FileNotFoundError):
            names += [name] * (last_use(folder / name) != used)
    return names
