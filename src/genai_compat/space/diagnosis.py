"""Telling a known fault from a new one.

A failure is known only if the case passes once the reference imitates known faults or, where one
cannot be imitated, once its trigger is taken out of the case.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from genai_compat.compare import evidence
from genai_compat.compare.margins import F32_MARGIN
from genai_compat.compare.mismatch import Mismatch
from genai_compat.results.format import Stage
from genai_compat.space import checking
from genai_compat.space.case import Case
from genai_compat.space.choices import must_be_refused
from genai_compat.space.known_faults import KNOWN_FAULTS, Symptom
from genai_compat.space.subject import CaseSubject
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.session import Stages

Failure = Mismatch | StageFailure
# Of two tokens that tie, a nudge or its opposite nearly always favours the other.
_NUDGES = [[seed, sign * F32_MARGIN / 2] for seed in (0, 100) for sign in (1, -1)]


@dataclass(frozen=True)
class Diagnosis:
    case: Case
    """With real values. After a new failure, it has as few known faults as could be taken out."""
    failure: Failure | None = None
    issues: tuple[str, ...] = ()
    """The known issues that together account for the failure."""


@dataclass
class Doctor:
    stages: Stages
    issues: Collection[str]
    """The names of the known issues that apply."""
    _answers: dict[str, checking.Answer | StageFailure] = field(default_factory=dict)

    def diagnose(self, case: Case) -> Diagnosis:
        self._answers.clear()
        settled = CaseSubject.of(case, self.stages).settled(case)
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

    def located(self, diagnosis: Diagnosis) -> Failure | None:
        """The failure again, now with optimum's word on where its cause lies."""
        return self._failure(diagnosis.case, locate=True)

    def _variants(self, known: Diagnosis) -> Iterator[tuple[str, Case]]:
        if known.failure is None or _says_nothing_of_genai(known.failure):
            return
        for fault in KNOWN_FAULTS:
            is_open = fault.name in self.issues and fault.name not in known.issues
            if is_open and fault.explains(known.case, symptom_of(known.failure)):
                yield from ((fault.name, variant) for variant in fault.variants(known.case))

    def _is_tie(self, known: Diagnosis) -> bool:
        if not isinstance(known.failure, Mismatch) or known.failure.field in ("score", "refusal"):
            return False
        if any(self._failure(known.case.imitating(nudge=nudge)) is None for nudge in _NUDGES):
            evidence.current().ties.append("the reference agrees once its scores are nudged")
            return True
        return False

    def _failure(self, case: Case, *, locate: bool = False) -> Failure | None:
        subject, is_invalid = CaseSubject.of(case, self.stages), must_be_refused(case)
        try:
            answer = self._answer(subject, case, is_last=locate)
            if is_invalid:
                checking.assert_refused(answer)
            elif not answer.refusal:
                checking.assert_right(subject, case, answer.rows, locate=locate)
        except (Mismatch, StageFailure) as failure:
            return failure
        return None

    def _answer(self, subject: CaseSubject, case: Case, *, is_last: bool) -> checking.Answer:
        """GenAI is asked once, however many references its answer is set against."""
        key = repr(replace(case, as_if={}))
        # The last time, an error is left to GenAI to raise, as a script of the calls must show it.
        if key not in self._answers or (is_last and isinstance(self._answers[key], StageFailure)):
            try:
                self._answers[key] = checking.ask_genai(subject, case, catches=not is_last)
            except StageFailure as failure:
                self._answers[key] = failure
        if isinstance(found := self._answers[key], StageFailure):
            raise found
        return found


def symptom_of(failure: Failure) -> Symptom:
    if isinstance(failure, Mismatch):
        return f"mismatch of {failure.field or 'values'}: {failure}"
    return f"{failure.outcome} at {failure.stage}: {failure}"


def _says_nothing_of_genai(failure: Failure | None) -> bool:
    return isinstance(failure, StageFailure) and (
        failure.stage not in (Stage.LOAD, Stage.GENERATE) or failure.is_machine_trouble
    )
