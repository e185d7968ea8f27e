"""The oracle of each model that has generated cases."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from genai_compat.compare.margins import F32_MARGIN
from genai_compat.compare.mismatch import Mismatch
from genai_compat.pipelines.oracle import Oracle
from genai_compat.pipelines.searching import brought_by_pipelines
from genai_compat.space import checking
from genai_compat.space.case import Case
from genai_compat.space.choices import must_be_refused, releases_needed
from genai_compat.space.known_faults import KNOWN_FAULTS
from genai_compat.space.subject import RECIPES, CaseSubject
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.session import Stages

# Of two tokens that tie, a nudge or its opposite nearly always favours the other.
_NUDGES = [[seed, sign * F32_MARGIN / 2] for seed in (0, 100) for sign in (1, -1)]


class TextOracle(Oracle[Case]):
    """For the pipelines that generate tokens: language models, VLMs and Whisper."""

    case_type = Case
    recipes = RECIPES
    known_faults = KNOWN_FAULTS
    releases_needed = staticmethod(releases_needed)

    def __init__(self, stages: Stages) -> None:
        super().__init__(stages)
        self._answers: dict[str, checking.Answer | StageFailure] = {}

    def check(self, case: Case, *, is_last: bool = False) -> None:
        subject = CaseSubject.of(case, self.stages)
        if case.as_if.get("error_ends_the_process") and checking.one_request_raises(subject, case):
            return
        answer = self._answer(subject, case, is_last=is_last)
        if must_be_refused(case):
            checking.assert_refused(answer)
        elif not answer.refusal:
            checking.assert_right(subject, case, answer.rows, locate=is_last)

    def prepare(self, case: Case) -> None:
        subject = CaseSubject.of(case, self.stages)
        subject.backend(case), subject.export, subject.reference(case)

    def check_after_earlier(self, case: Case) -> None:
        """The earlier requests need no reference, and are made along with the case's own."""
        self.check(case)

    def check_for_report(self, case: Case) -> None:
        self.check(case, is_last=True)

    def settled(self, case: Case) -> Case:
        return CaseSubject.of(case, self.stages).settled(case)

    def nudged(self, case: Case, mismatch: Mismatch) -> Sequence[Case]:
        can_tie = mismatch.field not in ("score", "refusal")
        return [case.imitating(nudge=nudge) for nudge in _NUDGES if can_tie]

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


ORACLES: list[type[Oracle[Any]]] = [TextOracle, *brought_by_pipelines("oracle")]
ORACLE_OF = {recipe.name: oracle for oracle in ORACLES for recipe in oracle.recipes}
MODELS = {recipe.name: recipe for oracle in ORACLES for recipe in oracle.recipes}
