"""The search for the package changes that break a probe."""

import logging
from functools import partial

from msgspec import Struct

from genai_compat.bisecting import builds
from genai_compat.bisecting.bisection import ProbeVerdict
from genai_compat.bisecting.mixtures import Mixtures
from genai_compat.bisecting.observations import Judgement, Observation, Symptom
from genai_compat.bisecting.prober import Prober
from genai_compat.bisecting.release_search import Bisection, ReleaseSearch
from genai_compat.bisecting.subsets import Changes, Links, causes, closure, minimal
from genai_compat.errors import BadInput, CompatError
from genai_compat.matrix.spec import FOLLOWERS
from genai_compat.redaction import redact
from genai_compat.report.document import clipped, counted, listed, printable

log = logging.getLogger(__name__)


class Blame(Struct, frozen=True, kw_only=True):
    culprits: Changes
    companions: Changes
    """Changes that the culprits cannot be installed without."""
    unproven: Changes
    """Culprits without which the probe could not be tested, so that they may be innocent."""
    other_causes: list[Changes]
    mixtures: Mixtures
    symptom: Symptom
    good: Observation
    bad: Judgement
    """Of the good environment with only the culprits and their companions changed."""
    release: Bisection | None
    notes: list[str]


class ChangeSearch:
    """Verifies both ends as it is made."""

    def __init__(self, mixtures: Mixtures, prober: Prober) -> None:
        if not mixtures.changes:
            raise BadInput("--good and --bad hold the same packages, so there is none to blame.")
        self._mixtures, self._prober = mixtures, prober
        self._seen: dict[Changes, Observation] = {}
        self._notes = list(mixtures.notes)
        self._symptom = prober.verify(
            {
                "the --good environment": partial(self._observe, Changes()),
                "the --bad environment": partial(self._observe, mixtures.changes),
            }
        )

    def run(self) -> Blame:
        changes = self._mixtures.changes
        log.info("About %s left", counted(len(changes).bit_length() + 1, "probe"))
        needs, links = self._mixtures.links()
        cause, *others = sorted(causes(changes, links, self._is_bad), key=len)
        culprits = self._single_out(cause, needs)
        return Blame(
            culprits=culprits,
            companions=cause - culprits,
            unproven=Changes(
                name for name in culprits if not self._is_good(_without(cause, {name}, needs))
            ),
            other_causes=others,
            mixtures=self._mixtures,
            symptom=self._symptom,
            good=self._observe(Changes()),
            bad=self._judge(cause),
            release=self._narrow(*culprits) if len(culprits) == 1 else None,
            notes=self._notes,
        )

    def _single_out(self, cause: Changes, needs: Links) -> Changes:
        """Parts packages that pin each other, such as torch and triton, by overriding the pins.

        Such a mix can break by itself. So only the very same message counts as bad, and the
        others are cleared only if they pass without the suspects.
        """

        def is_same(some: Changes) -> bool:
            alike = self._symptom.is_worded_alike(self._observe(some), self._observe(cause))
            return alike and self._is_bad(some)

        followers = {each for name in cause for each in FOLLOWERS.get(name, ())}
        suspects = minimal(cause - followers, needs, is_same)
        return suspects if self._is_good(_without(cause, suspects, needs)) else cause

    def _narrow(self, package: str) -> Bisection | None:
        pins = [side.get(package) for side in (self._mixtures.good, self._mixtures.bad)]
        versions = [pin.version for pin in pins if pin and not pin.url]
        if len(versions) < len(pins):
            return None
        try:
            known = builds.published(package)
            good, bad = (builds.find_build(package, version, known) for version in versions)
            place = partial(self._mixtures.with_release, package)
            search = ReleaseSearch(package, good, bad, place, self._prober)
        except CompatError as error:
            self._notes.append(redact(f"The release was not found: {error}"))
            return None
        return search.run(builds.between(known, good, bad))

    def _is_bad(self, changes: Changes) -> bool:
        return self._judge(changes).verdict is ProbeVerdict.BAD

    def _is_good(self, changes: Changes) -> bool:
        return self._judge(changes).verdict is ProbeVerdict.GOOD

    def _judge(self, changes: Changes) -> Judgement:
        is_new = changes not in self._seen
        judgement = self._symptom.judge(self._observe(changes))
        if is_new:
            log.info("With %s: %s", listed(sorted(changes)), printable(clipped(str(judgement))))
        return judgement

    def _observe(self, changes: Changes) -> Observation:
        if changes not in self._seen:
            self._seen[changes] = self._prober.observe(
                partial(self._mixtures.with_changes, changes)
            )
        return self._seen[changes]


def _without(changes: Changes, names: set[str] | Changes, needs: Links) -> Changes:
    """What is left when these are undone, and with them whatever needs them."""
    return Changes(each for each in changes if not closure([each], needs) & names)
