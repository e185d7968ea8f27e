"""Bisection over the builds of one package."""

import logging
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from genai_compat.bisecting.bisection import Boundary, ProbeVerdict, bisect, boundaries
from genai_compat.bisecting.builds import Build
from genai_compat.bisecting.observations import Judgement, Observation, Symptom
from genai_compat.bisecting.placement import Placement
from genai_compat.bisecting.prober import Prober
from genai_compat.report.document import clipped, counted, printable

log = logging.getLogger(__name__)


class Bisection(Struct, frozen=True, kw_only=True):
    package: str
    builds: Sequence[Build]
    """Oldest first."""
    judged: dict[int, Judgement]
    """By position in `builds`."""
    boundaries: list[Boundary]
    symptom: Symptom

    def is_fix(self, change: Boundary) -> bool:
        return self.judged[change.after].verdict is ProbeVerdict.GOOD


class ReleaseSearch:
    """Verifies both ends as it is made."""

    def __init__(
        self, package: str, good: Build, bad: Build, place: Placement, prober: Prober
    ) -> None:
        self._package, self._place, self._prober = package, place, prober
        self._seen: dict[Build, Observation] = {}
        self.symptom = prober.verify(
            {
                f"{package} {good.version} (--good)": partial(self._observe, good),
                f"{package} {bad.version} (--bad)": partial(self._observe, bad),
            }
        )

    def judge(self, build: Build) -> Judgement:
        judgement = self.symptom.judge(self._observe(build))
        log.info("%s %s: %s", self._package, build.version, printable(clipped(str(judgement))))
        return judgement

    def run(self, builds: Sequence[Build], *, scan: bool = False) -> Bisection:
        """`builds` run from one end to the other, oldest first."""
        last = len(builds) - 1
        judged = {position: self.judge(builds[position]) for position in (0, last)}

        def probe(position: int, left: int) -> ProbeVerdict:
            version = builds[position].version
            log.info("Probing %s, with about %s left after it", version, counted(left, "probe"))
            judged[position] = self.judge(builds[position])
            return judged[position].verdict

        if scan:
            inner = [probe(position, last - position - 1) for position in range(1, last)]
            found = boundaries([judged[0].verdict, *inner, judged[last].verdict])
        else:
            found = [bisect(len(builds), judged[0].verdict, probe)]
        return Bisection(
            package=self._package,
            builds=builds,
            judged=dict(sorted(judged.items())),
            boundaries=found,
            symptom=self.symptom,
        )

    def _observe(self, build: Build) -> Observation:
        if build not in self._seen:
            self._seen[build] = self._prober.observe(partial(self._place, build), self._package)
        return self._seen[build]
