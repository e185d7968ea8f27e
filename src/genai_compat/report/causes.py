"""Failures grouped by what caused them, so that one broken export is one line."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from genai_compat.known.judging import NOTE
from genai_compat.report.document import clipped, grouped, listed
from genai_compat.results.format import BROKEN, Fault, Outcome, Record
from genai_compat.results.messages import gist
from genai_compat.results.runs import Run
from genai_compat.results.verdict import could_not_test

Occurrence = tuple[Run, Record]

_LONGEST_DESCRIPTION = 300
# These faults spoil every test of a model. Any other spoils one feature, in every model.
_MODEL_FAULTS = (Fault.EXPORT, Fault.TOKENIZER, Fault.REFERENCE)
_OWNERS = {
    Fault.RUNTIME: "OpenVINO GenAI",
    Fault.EXPORT: "optimum-intel",
    Fault.TOKENIZER: "openvino-tokenizers",
    Fault.REFERENCE: "transformers",
}
_INCIDENTAL = re.compile(r"(?<!\S)\S*[/\\]\S*|0x[0-9a-f]+|(?<!signal )(?<![a-z\d])\d[\d.]*")


@dataclass(frozen=True)
class Cause:
    occurrences: Sequence[Occurrence]

    @property
    def example(self) -> Occurrence:
        return self.occurrences[0]

    @property
    def description(self) -> str:
        return description_of(self.example[1])

    @property
    def summary(self) -> str:
        """The description without the remedy."""
        return summary_of(self.example[1])

    @property
    def advice(self) -> str:
        return clipped(advice_for(self.example[1]), _LONGEST_DESCRIPTION)

    @property
    def runs(self) -> list[Run]:
        return [run for run, _ in self.occurrences]

    @property
    def models(self) -> str:
        return listed(test.model for _, test in self.occurrences)

    @property
    def functions(self) -> str:
        return listed((function_of(test.id) for _, test in self.occurrences), limit=2)


def causes(occurrences: Iterable[Occurrence]) -> list[Cause]:
    """The widest first."""
    groups = grouped(occurrences, lambda occurrence: signature(occurrence[1]))
    return [Cause(group) for group in sorted(groups.values(), key=len, reverse=True)]


def signature(test: Record) -> tuple[str, str]:
    if test.known_issue:
        return test.outcome, test.known_issue
    if test.outcome is not Outcome.MISMATCH:
        return kind_of(test), _essence(test.message, test.model)
    by_model = test.fault in _MODEL_FAULTS and test.model
    return kind_of(test), test.model if by_model else test.id.partition("[")[0]


def key_of(test: Record) -> str:
    """A name for the test's cause that is the same in every report, for links."""
    if test.outcome is Outcome.KNOWN and test.known_issue:
        return test.known_issue
    return hashlib.sha256(ascii([str(part) for part in signature(test)]).encode()).hexdigest()[:12]


def kind_of(test: Record) -> str:
    """Such as "error at export", "mismatch in tokenizer" or "known crash at load"."""
    is_known = test.outcome is Outcome.KNOWN
    outcome = f"known {test.observed or 'issue'}" if is_known else test.outcome
    # A test locates a fault by trusting transformers. A known issue gives the real cause, which
    # may be in transformers, so its reason takes the label's place.
    if test.fault and test.fault is not Fault.UNDETERMINED and not is_known:
        return f"{outcome} in {test.fault}"
    return f"{outcome} at {test.stage}" if test.stage else str(outcome)


def description_of(test: Record) -> str:
    remedy = f" Remedy: {clipped(test.remedy, _LONGEST_DESCRIPTION)}" if test.remedy else ""
    return summary_of(test) + remedy


def summary_of(test: Record) -> str:
    what = gist(test.message)
    if found := test.difference:
        what = f"expected {found.expected!r}, got {found.actual!r} at position {found.position}"
    parts = [kind_of(test), test.known_issue, test.reason or what]
    return clipped(": ".join(filter(None, parts)), _LONGEST_DESCRIPTION)


def advice_for(test: Record) -> str:
    """What to do about the test's outcome. Empty where there is nothing to do."""
    if test.outcome is Outcome.KNOWN:
        return test.remedy or "No remedy is known."
    if test.outcome is Outcome.FIXED:
        return "Narrow the known issue's range, or remove its entry."
    if could_not_test(test):
        return "Check the network, the disk and the memory, then rerun."
    if test.outcome not in BROKEN:
        return ""
    if NOTE in test.message:
        return "A known issue names this test, but does not excuse it. The message's end says why."
    owner = f" to {_OWNERS[test.fault]}" if test.fault in _OWNERS else ""
    return f"Rerun it, write a reproducer, and report that{owner}."


def function_of(test_id: str) -> str:
    return test_id.partition("[")[0].rpartition("::")[2]


@lru_cache(maxsize=4096)
def _essence(message: str, model: str) -> str:
    """What two messages share when they differ only in the model, a path or a number."""
    text = gist(message).lower()
    if model:
        text = re.sub(rf"\b{re.escape(model.lower())}\b", "#", text)
    return _INCIDENTAL.sub("#", text)
