"""The search: try cases, confirm and shrink what fails, and group it by cause."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec.structs import replace

from genai_compat.explore.shrinking import shrink
from genai_compat.explore.spaces import SPACE_OF
from genai_compat.explore.verdict import Verdict
from genai_compat.pipelines.searching import BaseCase
from genai_compat.results.format import AGREEING, Outcome, Stage

log = logging.getLogger(__name__)

Examine = Callable[[BaseCase, bool], Verdict[Any]]
"""Gives the verdict on a case, on a new pipeline if the second argument is true."""
Pasts = Sequence[Sequence[BaseCase]]
"""The lists of requests that a pipeline may have had before a case."""


@dataclass
class Finding:
    case: BaseCase
    """As drawn and shrunk. The verdict has it with real values."""
    verdict: Verdict[Any]
    count: int = 1

    @property
    def known_issue(self) -> str | None:
        return next(iter(self.verdict.known_issues), None)


@dataclass
class Search:
    examine: Examine
    on_new: Callable[["Search"], object] = lambda _: None
    """Called as soon as a new finding is confirmed and shrunk."""
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    agreeing_suites: set[str] = field(default_factory=set)
    """Those in which GenAI gave a right answer. A refusal is not one."""
    new: list[Finding] = field(default_factory=list)
    known: dict[str, Finding] = field(default_factory=dict)
    unconfirmed: list[Verdict[Any]] = field(default_factory=list)
    """Failures that a new pipeline did not repeat, even after the same earlier requests."""

    def run(self, rounds: Iterable[Sequence[BaseCase]], seconds: float) -> None:
        """The cases of a round share a pipeline."""
        deadline = time.monotonic() + seconds
        for cases in rounds:
            # An error can end a pipeline, or leave it be. Its request is not asked again.
            earlier: list[BaseCase] = []
            since_error: list[BaseCase] = []
            for place, case in enumerate(cases):
                if time.monotonic() >= deadline:
                    return
                verdict = self.examine(case, place == 0)
                self._note(case, verdict, [since_error, earlier])
                if verdict.stage is Stage.GENERATE:
                    since_error = []
                else:
                    earlier, since_error = [*earlier, case], [*since_error, case]
                if verdict.stage is Stage.LOAD:
                    break

    def shrink_known(self) -> None:
        for name, finding in self.known.items():

            def has_it(verdict: Verdict[Any], name: str = name) -> bool:
                return verdict.known_issues == (name,)

            # Each further try of a hang would cost the whole wait.
            if finding.verdict.outcome is not Outcome.TIMEOUT:
                finding.case, finding.verdict = self._shrunk(finding.case, finding.verdict, has_it)

    def _note(self, case: BaseCase, verdict: Verdict[Any], pasts: Pasts) -> None:
        self.outcomes[Outcome.KNOWN if verdict.known_issues else verdict.outcome] += 1
        space = SPACE_OF[case.model]
        if verdict.outcome in AGREEING and not space.must_be_refused(case):
            self.agreeing_suites.add(space.suite)
        if verdict.known_issues:
            self._note_known(case, verdict)
        elif _is_new(verdict):
            self._note_new(case, verdict, pasts)

    def _note_known(self, case: BaseCase, verdict: Verdict[Any]) -> None:
        name = verdict.known_issues[0]
        finding = self.known.setdefault(name, Finding(case, verdict, count=0))
        finding.count += 1
        if _size(case, verdict) < _size(finding.case, finding.verdict):
            finding.case, finding.verdict = case, verdict

    def _note_new(self, case: BaseCase, verdict: Verdict[Any], pasts: Pasts) -> None:
        if same := next((each for each in self.new if self._has_cause(case, verdict, each)), None):
            same.count += 1
            return
        for past in {len(each): each for each in ([], *pasts)}.values():
            candidate = replace(case, before=tuple(past))
            if _is_new(again := self.examine(candidate, True)):
                self._add(candidate, again)
                return
        self.unconfirmed.append(verdict)

    def _add(self, case: BaseCase, verdict: Verdict[Any]) -> None:
        def fails_alike(other: Verdict[Any]) -> bool:
            return _is_new(other) and other.symptom == verdict.symptom

        small, shrunk = self._shrunk(case, verdict, fails_alike)
        for finding in self.new:
            if finding.verdict.symptom == shrunk.symptom and _needs(finding.case) <= _needs(small):
                finding.count += 1
                return
        log.info("New %s: %r", shrunk.outcome, shrunk.case)
        self.new.append(Finding(small, shrunk))
        self.on_new(self)

    def _has_cause(self, case: BaseCase, verdict: Verdict[Any], finding: Finding) -> bool:
        """Whether the case has all that the finding needs, and is sound without some of it."""
        space = SPACE_OF[case.model]
        needs, simpler = _needs(finding.case), space.features(case)
        if finding.verdict.symptom != verdict.symptom or not needs <= _needs(case):
            return False
        candidates = (simpler[name] for name in sorted(needs & simpler.keys()))
        others = (each for each in candidates if space.is_defined(each))
        return not needs & simpler.keys() or any(
            not _is_new(self.examine(each, False)) for each in others
        )

    def _shrunk(
        self, case: BaseCase, verdict: Verdict[Any], is_alike: Callable[[Verdict[Any]], bool]
    ) -> tuple[BaseCase, Verdict[Any]]:
        """A used pipeline is quick, but only a new one shows that the case fails by itself."""

        def still_fails(is_new: bool, simpler: BaseCase) -> bool:
            return is_alike(self.examine(simpler, is_new))

        for is_new in [True] if case.before else [False, True]:
            small = shrink(SPACE_OF[case.model], case, partial(still_fails, is_new))
            if is_alike(last := self.examine(small, True)):
                return small, last
        return case, verdict


def _is_new(verdict: Verdict[Any]) -> bool:
    return verdict.is_failure and not verdict.known_issues


def _needs(case: BaseCase) -> set[str]:
    space = SPACE_OF[case.model]
    names = {space.suite, *space.features(case)} - space.incidental
    return names | ({"earlier requests"} if case.before else set())


def _size(case: BaseCase, verdict: Verdict[Any]) -> tuple[int, int]:
    return len(verdict.known_issues), len(SPACE_OF[case.model].features(case))
