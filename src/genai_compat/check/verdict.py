"""What the runs of a user's model in one combination amount to."""

from collections.abc import Sequence
from dataclasses import dataclass

from genai_compat.check.combinations import Combination
from genai_compat.check.question import Question
from genai_compat.errors import ExitStatus
from genai_compat.matrix.cells import Cell
from genai_compat.results.format import AGREEING, BROKEN, Outcome, Record, Result, Stage
from genai_compat.results.verdict import could_not_test
from genai_compat.running.suite import Execution

OWN_TOKENIZER = "the model's own tokenizer.json in place of GenAI's tokenizer"


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One combination, refused beforehand or tried."""

    combination: Combination
    question: Question
    refusal: str = ""
    witness: Cell | None = None
    """The cell whose transformers vouches for this one's reference."""
    run: Execution | None = None
    remedies: tuple[str, ...] = ()
    """What was added to the user's own `ov_config`, in words."""
    plain: "Trial | None" = None
    """The same combination without those remedies."""

    @property
    def result(self) -> Result | None:
        return self.run.result if self.run else None

    @property
    def tests(self) -> list[Record]:
        return self.result.tests if self.result else []

    @property
    def failures(self) -> list[Record]:
        return [test for test in self.tests if test.outcome in BROKEN]

    @property
    def needs_own_tokenizer(self) -> bool:
        return any(map(self._is_bypassed, self.failures))

    @property
    def obstacles(self) -> list[Record]:
        """The failures that the printed lines would meet."""
        failures = (test for test in self.failures if not self._is_bypassed(test))
        return [test for test in failures if not shows_nothing(test)]

    @property
    def status(self) -> ExitStatus:
        if self.run is None or self.obstacles:
            return ExitStatus.INCOMPATIBLE
        if self.run.status in (ExitStatus.BAD_USAGE, ExitStatus.COULD_NOT_TEST):
            return self.run.status
        is_whole = self.result and self.result.complete and not self.run.problem
        agreed = any(test.outcome in AGREEING for test in self.tests)
        is_sure = is_whole and agreed and not any(map(shows_nothing, self.failures))
        return ExitStatus.OK if is_sure else ExitStatus.COULD_NOT_TEST

    @property
    def conditions(self) -> tuple[str, ...]:
        return (*self.remedies, *[OWN_TOKENIZER] * self.needs_own_tokenizer)

    def _is_bypassed(self, test: Record) -> bool:
        """A language model takes token ids, and its other tests give it those of the file."""
        source = self.question.source
        can_bypass = source.pipeline == "llm" and source.tokenizer_file is not None
        can_bypass &= not source.gguf
        return can_bypass and test.outcome is Outcome.MISMATCH and is_about_ids(test)


def is_about_ids(test: Record) -> bool:
    return "::test_tokenizer[" in test.id or "::test_detokenizer[" in test.id


def shows_nothing(test: Record) -> bool:
    """The machine or the reference failed, which says nothing about GenAI."""
    return could_not_test(test) or test.stage is Stage.REFERENCE


def status_of(trials: Sequence[Trial]) -> ExitStatus:
    """One combination that works is an answer. With none, an untested one might have been."""
    statuses = {trial.status for trial in trials}
    order = (ExitStatus.BAD_USAGE, ExitStatus.OK, ExitStatus.INCOMPATIBLE)
    return next((status for status in order if status in statuses), ExitStatus.COULD_NOT_TEST)
