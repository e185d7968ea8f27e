"""The environments between a good and a bad one: the good one, with some of the changes made."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from urllib.parse import urlsplit
from urllib.request import url2pathname

from msgspec import Struct
from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from genai_compat.bisecting.builds import Build
from genai_compat.bisecting.freeze import Link, Snapshot, applies
from genai_compat.bisecting.placement import CellAndRuntime, as_cell, resolves
from genai_compat.bisecting.subsets import Changes, Links
from genai_compat.environments.building import Environment, build
from genai_compat.environments.candidates import find_candidate
from genai_compat.errors import BadInput, CompatError
from genai_compat.matrix.cells import Matrix
from genai_compat.matrix.releases import releases
from genai_compat.matrix.spec import FOLLOWERS, GENAI, Spec, merge, name_of, openvino_pins
from genai_compat.matrix.typed import parse_requirement
from genai_compat.redaction import redact
from genai_compat.versions import OPENVINO_TRIO


class Pin(Struct, frozen=True):
    version: Version
    url: str = ""

    def requirement(self, name: str) -> str:
        return f"{name} @ {self.url}" if self.url else f"{name}=={self.version}"


class Mixtures:
    def __init__(self, good: Snapshot, bad: Snapshot, base: Spec, matrix: Matrix) -> None:
        """`base` has the Python, and what the probe needs whether or not the files list it."""
        self._base, self._matrix = base, matrix
        self.notes = [*good.notes, *bad.notes]
        self._fetch = cache(self._fetch_once)
        self.good, self.bad = self._pins(good), self._pins(bad)
        for snapshot, ours, theirs in ((good, self.good, self.bad), (bad, self.bad, self.good)):
            # What could not be fetched must not look like a package that was added or removed.
            for name in theirs.keys() & {
                *snapshot.irregular,
                *(link.name for link in snapshot.links),
            }:
                ours.setdefault(name, theirs[name])
        self.notes = list(dict.fromkeys(map(redact, self.notes)))
        names = self.good.keys() | self.bad.keys()
        self.changes = Changes(n for n in names if self.good.get(n) != self.bad.get(n))

    def with_changes(self, changes: Changes) -> CellAndRuntime:
        pins = {name: pin for name, pin in self.good.items() if name not in changes}
        pins |= {name: pin for name, pin in self.bad.items() if name in changes}
        lines = (pin.requirement(name) for name, pin in pins.items())
        near = self.with_changes(Changes()).cell.spec if changes else None
        spec = replace(self._base, requirements=merge(self._base.requirements, lines), near=near)
        # pip lets an environment drift into conflicts that a resolver refuses.
        return as_cell(spec if resolves(spec) else replace(spec, ignore_caps=True), self._matrix)

    def with_release(self, package: str, release: Build) -> CellAndRuntime:
        """The good environment, in which the resolver moves what this release needs moved."""
        good = self.with_changes(Changes()).cell.spec
        held = (name for name, pin in self.good.items() if pin.url or name in OPENVINO_TRIO)
        lines = [*map(name_of, good.requirements), *(self.good[n].requirement(n) for n in held)]
        own = [f"{package}=={release.version}"]
        pins = openvino_pins(release.version) if package == GENAI else own
        spec = replace(self._base, requirements=merge(lines, pins), near=good)
        return as_cell(spec, self._matrix)

    def links(self) -> tuple[Links, Links]:
        """What each change needs for itself, and that with the dependants that it would break."""
        good, bad = (build(self.with_changes(some).cell.spec) for some in (Changes(), self.changes))
        needs, both = defaultdict(set), defaultdict(set)
        for dependant, dependency in self._conflicts(bad, good):
            needs[dependant].add(dependency)
            both[dependant].add(dependency)
        for dependant, dependency in self._conflicts(good, bad):
            both[dependency].add(dependant)
        for leader in self.changes.intersection(FOLLOWERS):
            for links in (needs, both):
                links[leader] |= self.changes.intersection(FOLLOWERS[leader])
        # Their metadata admits neighbouring patches, whose libraries they cannot load.
        for name in (together := self.changes.intersection(OPENVINO_TRIO)):
            both[name] |= together
        return needs, both

    def _conflicts(self, ours: Environment, theirs: Environment) -> Iterator[tuple[str, str]]:
        """Each changed package of ours, with a changed dependency that only we can satisfy."""
        for distribution in distributions(path=[str(ours.site)]):
            name = canonicalize_name(distribution.name)
            for line in (distribution.requires or ()) if name in self.changes else ():
                with suppress(BadInput):
                    needed = parse_requirement(line, name)
                    counts = name_of(line) in self.changes and applies(needed, self._base.python)
                    if counts and _meets(ours, needed) and not _meets(theirs, needed):
                        yield name, name_of(line)

    def _pins(self, snapshot: Snapshot) -> dict[str, Pin]:
        pins = {
            name: Pin(Version(self._obtainable(name, v))) for name, v in snapshot.versions.items()
        }
        for link in snapshot.links:
            pins |= self._fetch(link)
        return pins

    def _obtainable(self, name: str, version: str) -> str:
        """A build such as 2.8.0+cpu is on an index of its own, and the usual one has 2.8.0."""
        public = Version(version).public
        with suppress(BadInput):
            if public == version or any(each.version == version for each in releases(name)):
                return version
        self.notes.append(f"{name} {version} is not on the index, so {public} stands in for it.")
        return public

    def _fetch_once(self, link: Link) -> dict[str, Pin]:
        parts = urlsplit(link.location)
        typed = url2pathname(parts.path) if parts.scheme == "file" else link.location
        try:
            if "://" in typed and not typed.startswith("git+"):
                raise BadInput("Only git URLs and local paths are fetched.")
            built = find_candidate(typed, self._base)
        except CompatError as error:
            reason = str(error).splitlines()[0]
            self.notes.append(f"{link.name or link.location} was not varied. {reason}")
            return {}
        urls = {name_of(line): Requirement(line).url or "" for line in built.requirements}
        return {name: Pin(Version(version), urls[name]) for name, version in built.versions.items()}


def _meets(environment: Environment, needed: Requirement) -> bool:
    version = environment.packages.get(canonicalize_name(needed.name))
    return version is not None and needed.specifier.contains(version, prereleases=True)
