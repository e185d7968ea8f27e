"""Telling a known fault from a new one.

A failure is known only if the case passes once the reference imitates known faults or, where one
cannot be imitated, once its trigger is taken out of the case.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Generic

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import Mismatch
from genai_compat.pipelines.oracle import Oracle
from genai_compat.pipelines.searching import C
from genai_compat.results.format import Stage
from genai_compat.stages.failure import StageFailure

Failure = Mismatch | StageFailure


@dataclass(frozen=True)
class Diagnosis(Generic[C]):
    case: C
    """With real values. After a new failure, it has as few known faults as could be taken out."""
    failure: Failure | None = None
    issues: tuple[str, ...] = ()
    """The known issues that together account for the failure."""


@dataclass(frozen=True)
class Doctor(Generic[C]):
    oracle: Oracle[C]
    issues: Collection[str]
    """The names of the known issues that apply."""

    def diagnose(self, case: C) -> Diagnosis[C]:
        settled = self.oracle.settled(case)
        first = self._failure(settled)
        if first is None or _says_nothing_of_genai(first):
            return Diagnosis(settled, first)
        tried = [Diagnosis(settled, first)]
        # The list grows as it is read, so the explanations with the fewest faults come first.
        for known in tried:
            for name, variant in self._variants(known):
                if all(variant != each.case for each in tried):
                    tried.append(Diagnosis(variant, self._failure(variant), (*known.issues, name)))
                    if tried[-1].failure is None:
                        return Diagnosis(settled, first, tried[-1].issues)
        for each in tried:
            if self._is_tie(each):
                return Diagnosis(settled, first if each.issues else None, each.issues)
        remaining = [each for each in tried if not _says_nothing_of_genai(each.failure)]
        if len(remaining) < len(tried):
            return Diagnosis(settled, next(each for each in tried if each not in remaining).failure)
        return Diagnosis(remaining[-1].case, remaining[-1].failure)

    def located(self, diagnosis: Diagnosis[C]) -> Failure | None:
        """The failure again, now with optimum's word on where its cause lies."""
        if _says_nothing_of_genai(diagnosis.failure):
            # The case's own failure may be a known fault, which only a reference could show.
            return diagnosis.failure
        return _failure_of(self.oracle.check_for_report, diagnosis.case)

    def _variants(self, known: Diagnosis[C]) -> Iterator[tuple[str, C]]:
        if known.failure is None or _says_nothing_of_genai(known.failure):
            return
        for fault in self.oracle.known_faults:
            is_open = fault.name in self.issues and fault.name not in known.issues
            if is_open and fault.explains(known.case, symptom_of(known.failure)):
                yield from ((fault.name, variant) for variant in fault.variants(known.case))

    def _is_tie(self, known: Diagnosis[C]) -> bool:
        if not isinstance(known.failure, Mismatch):
            return False
        if any(not self._failure(each) for each in self.oracle.nudged(known.case, known.failure)):
            evidence.current().ties.append("the reference agrees once its scores are nudged")
            return True
        return False

    def _failure(self, case: C) -> Failure | None:
        return _failure_of(self.oracle.check_after_earlier, case)


def _failure_of(check: Callable[[C], None], case: C) -> Failure | None:
    try:
        check(case)
    except (Mismatch, StageFailure) as failure:
        return failure
    return None


def symptom_of(failure: Failure) -> str:
    if isinstance(failure, Mismatch):
        return f"mismatch of {failure.field or 'values'}: {failure}"
    return f"{failure.outcome} at {failure.stage}: {failure}"


def _says_nothing_of_genai(failure: Failure | None) -> bool:
    return isinstance(failure, StageFailure) and (
        failure.stage not in (Stage.LOAD, Stage.GENERATE) or failure.is_machine_trouble
    )
