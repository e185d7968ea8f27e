"""Finding the few changes, among many, that make a probe fail."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

Changes = frozenset[str]
Links = Mapping[str, Collection[str]]
"""For each change, the others that it cannot be made without."""
IsBad = Callable[[Changes], bool]
"""Whether the probe fails with just these changes made. What cannot be tested is not bad."""


def closure(changes: Iterable[str], links: Links) -> Changes:
    found = frozenset(changes)
    wider = found.union(*(links.get(change, ()) for change in found))
    return found if wider == found else closure(wider, links)


def minimal(changes: Iterable[str], links: Links, is_bad: IsBad) -> Changes:
    """Changes whose closure is bad, and none of which can be left out.

    All the changes together must be bad, and none at all must not be.
    """

    def fails(some: Iterable[str]) -> bool:
        return is_bad(closure(some, links))

    def shortest_failing(needed: Changes, rest: list[str]) -> int:
        return bisect_left(range(len(rest)), True, key=lambda n: fails([*needed, *rest[:n]]))

    # A dependency comes before what drags it along, so that it is blamed for its own fault.
    rest = sorted(changes, key=lambda change: (len(closure([change], links)), change))
    needed = Changes()
    while not fails(needed):
        *rest, last = rest[: shortest_failing(needed, rest)]
        needed |= {last}
    # A skip or a second cause may have brought in a change that is not needed after all.
    while spare := next((each for each in sorted(needed) if fails(needed - {each})), None):
        needed -= {spare}
    return needed


def causes(changes: Iterable[str], links: Links, is_bad: IsBad) -> Iterator[Changes]:
    """Minimal sets, each of which fails without the earlier ones, until the rest is not bad."""
    rest = frozenset(changes)
    while is_bad(rest):
        found = minimal(rest, links, is_bad)
        yield closure(found, links)
        rest = frozenset(change for change in rest if not found & closure([change], links))
