"""Bringing the recorded answers up to date with the results of some runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from genai_compat.known.answers import KnownAnswer, is_same
from genai_compat.known.issues import Installation, KnownIssue, applicable
from genai_compat.known.judging import NOTE, Excuses, fails_alike
from genai_compat.results.format import Outcome, Record, Result, Selection
from genai_compat.results.verdict import could_not_test

ONLY_EXACT = "--only-exact-issues"
"""The plugin's option that leaves out each test whose answer no entry can need."""

# These change how a failure is judged, and not what GenAI answers.
_HARMLESS_OVERRIDES = {"known-issues", "no-known-issues"}
_WHOLE = (Selection(), Selection(filters=(f"{ONLY_EXACT}=True",)))


def rewritten(
    old: Sequence[KnownAnswer], issues: Sequence[KnownIssue], results: Sequence[Result]
) -> list[KnownAnswer]:
    """What these runs give replaces what they gave before. What other runs gave stays."""
    exact = {issue.name: issue for issue in issues if issue.is_exact}
    by_test: defaultdict[str, list[KnownAnswer]] = defaultdict(list)
    for each in old:
        if names := tuple(n for n in each.issues if n in exact and exact[n].names(each.test)):
            by_test[each.test].append(KnownAnswer(names, each.test, each.answer, set(each.runs)))
    given: dict[tuple[str, str], KnownAnswer | None] = {}
    # Of two results of one test in one run, the later counts.
    for result in sorted(results, key=lambda result: result.started):
        excuses, run = Excuses(applicable(issues, installation_of(result))), run_name(result)
        records = [as_observed(record) for record in result.tests]
        # Another result of the same run may hold the test that this one lacks.
        given = {(run, test): None for test in _gone(by_test, result, excuses)} | given
        given |= {(run, r.id): _given(r, excuses, run) for r in records if _is_conclusive(r)}
    for run, test in given:
        for each in by_test.get(test, ()):
            each.runs.discard(run)
    # A run in which one entry alone covers the test shows whose answer it is, so those go first.
    for new in sorted(filter(None, given.values()), key=lambda new: (len(new.issues), *new.runs)):
        _merge(new, by_test[new.test])
    return [each for answers in by_test.values() for each in answers if each.runs]


def installation_of(result: Result) -> Installation:
    device = result.overrides.get("device", "CPU")
    return Installation(result.packages, result.runtime_packages, result.host, device)


def run_name(result: Result) -> str:
    """A run with other packages or settings does not speak for the cell itself."""
    name = "@".join(filter(None, [result.cell, result.runtime]))
    overrides = sorted(result.overrides.keys() - _HARMLESS_OVERRIDES)
    return " ".join([name, *(f"--{option}={result.overrides[option]}" for option in overrides)])


def as_observed(record: Record) -> Record:
    """The record as it was before a known issue judged it."""
    message = record.message.partition(NOTE)[0]
    return replace(record, outcome=record.observed or record.outcome, message=message)


def _is_conclusive(record: Record) -> bool:
    """A result file of an earlier release holds mismatches without their answers."""
    lacks_answer = record.outcome is Outcome.MISMATCH and record.fault and not record.answer
    return not (could_not_test(record) or lacks_answer)


def _gone(by_test: dict[str, list[KnownAnswer]], result: Result, excuses: Excuses) -> Iterator[str]:
    """The tests that the run no longer has, or for which none of the entries applies any more."""
    is_whole = result.complete and result.selection in _WHOLE
    ran, names = {record.id for record in result.tests}, {issue.name for issue in excuses.issues}
    for test, answers in by_test.items():
        applies = any(names.intersection(each.issues) for each in answers)
        # A cell that did not install has no packages, and says nothing about ranges.
        if result.packages and test not in ran and (is_whole or not applies):
            yield test


def _given(record: Record, excuses: Excuses, run: str) -> KnownAnswer | None:
    # Without answers, only an entry with a `message` can excuse. Its answer may be random.
    if record.answer is None or excuses.judged(record).outcome is Outcome.KNOWN:
        return None
    covering = excuses.covering(record)
    names = sorted(each.name for each in covering if each.is_exact and fails_alike(each, record))
    return KnownAnswer(tuple(names), record.id, record.answer, {run}) if names else None


def _merge(new: KnownAnswer, answers: list[KnownAnswer]) -> None:
    """An answer belongs to the entries that cover its test in every run that gives it."""
    same = [each for each in answers if is_same(each.answer, new.answer)]
    for each in same:
        if shared := tuple(name for name in new.issues if name in each.issues):
            each.issues = shared if each.runs else new.issues
            each.runs |= new.runs
            return
    answers.append(new)
