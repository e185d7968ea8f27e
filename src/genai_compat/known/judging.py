"""Whether a test failed just as a known issue says."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from genai_compat import shell
from genai_compat.known.answers import COMMAND, KnownAnswer, is_same, load_answers
from genai_compat.known.issues import BUNDLED, Installation, KnownIssue, applicable, load
from genai_compat.known.patterns import TooSlow, holds
from genai_compat.models.traits import BACKEND_TRAITS
from genai_compat.results.format import AGREEING, BROKEN, Outcome, Record
from genai_compat.results.verdict import could_not_test

NOTE = "\n  known:     "
"""What sets a remark on known issues apart from the failure's own message."""
SHOWN_TO_BE = "shown_to_be"
"""The detail in which a generated case names the known issue that it was shown to have."""


class Excuses:
    """The known issues that apply in one installation, with their recorded answers."""

    def __init__(
        self,
        issues: Sequence[KnownIssue] = (),
        answers: Iterable[KnownAnswer] = (),
        path: Path = BUNDLED,
    ) -> None:
        self.issues, self._path = issues, path
        self._answers: defaultdict[str, list[KnownAnswer]] = defaultdict(list)
        for answer in answers:
            self._answers[answer.test].append(answer)

    @classmethod
    def read(cls, path: Path, installation: Installation) -> "Excuses":
        return cls(applicable(load(path), installation), load_answers(path), path)

    def covering(self, record: Record) -> list[KnownIssue]:
        return [each for each in self.issues if each.fits(record.traits) and each.names(record.id)]

    def may_need_answer(self, test_id: str, model_traits: Collection[str]) -> bool:
        """Asked before the test runs, when its backend is unknown, and perhaps its model too."""
        return any(
            issue.names(test_id)
            and (not model_traits or issue.fits({*model_traits, *BACKEND_TRAITS}))
            for issue in self.issues
            if issue.is_exact
        )

    def judged(self, record: Record) -> Record:
        """The record as `known` or `fixed`, or with the reason why an entry does not excuse it."""
        covering = self.covering(record)
        if covering and record.outcome in AGREEING:
            return _fixed(record, covering[0])
        if record.outcome not in BROKEN or could_not_test(record):
            return record
        if shown := [each for each in self.issues if each.name == record.details.get(SHOWN_TO_BE)]:
            return _known(record, shown)
        alike = [issue for issue in covering if fails_alike(issue, record)]
        excusing, notes = [], []
        for issue in alike:
            try:
                excusing += [issue] * self._excuses(issue, record)
            except TooSlow as error:
                notes.append(f"{issue.name} excuses nothing: its {error}")
        if excusing:
            return _known(record, excusing)
        if exact := [issue.name for issue in alike if issue.is_exact]:
            notes.append(self._how_to_record(record, ", ".join(exact)))
        return replace(record, message=NOTE.join([record.message, *notes]))

    def is_unforeseen(self, judged: Record) -> bool:
        """Whether GenAI gave a wrong answer that is on no record."""
        exact = {issue.name for issue in self.issues if issue.is_exact}
        is_wrong = Outcome.MISMATCH in (judged.outcome, judged.observed)
        return is_wrong and SHOWN_TO_BE not in judged.details and judged.known_issue not in exact

    def _excuses(self, issue: KnownIssue, record: Record) -> bool:
        if issue.message is not None:
            return holds(record.message, issue.message)
        return record.answer is not None and any(
            issue.name in known.issues and is_same(known.answer, record.answer)
            for known in self._answers.get(record.id, ())
        )

    def _how_to_record(self, record: Record, names: str) -> str:
        if record.answer is None:
            return f"this failure has no answer to record. If it is {names}, give that a `message`."
        own = "" if self._path == BUNDLED else f" --known-issues {shell.quote(str(self._path))}"
        return (
            f"this is not an answer recorded for {names}. If the cause is the same, record it: "
            f"{COMMAND} --from RESULTS{own}"
        )


def fails_alike(issue: KnownIssue, record: Record) -> bool:
    return issue.outcome == record.outcome and issue.stage in (None, record.stage)


def _fixed(record: Record, issue: KnownIssue) -> Record:
    return replace(
        record,
        outcome=Outcome.FIXED,
        observed=record.outcome,
        known_issue=issue.name,
        message=f"This passes, yet the known issue {issue.name!r} expects it to fail. "
        "Narrow the entry.",
    )


def _known(record: Record, issues: Sequence[KnownIssue]) -> Record:
    issue = issues[0]
    return replace(
        record,
        outcome=Outcome.KNOWN,
        observed=record.outcome,
        known_issue=issue.name,
        reason=" ".join(filter(None, [issue.reason, issue.link])),
        remedy=issue.remedy or "",
    )
