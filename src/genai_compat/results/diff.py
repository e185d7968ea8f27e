"""What changed between two sets of runs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum

from genai_compat.errors import ExitStatus, worst
from genai_compat.results.format import AGREEING, BROKEN, Outcome, Record
from genai_compat.results.runs import Run
from genai_compat.results.verdict import could_not_test, is_untested

# `fixed` fails a run so that its entry gets removed, but the test itself passed.
_WORKING = AGREEING | {Outcome.FIXED}


class Transition(Enum):
    FAILING = "Newly failing"
    LOST = "No longer passing"
    UNTESTED = "Could not be tested"
    PASSING = "Newly passing"
    ALTERED = "Changed outcome"
    ADDED = "Added"
    REMOVED = "Removed"


REGRESSIONS = (Transition.FAILING, Transition.LOST)


@dataclass(frozen=True)
class Change:
    kind: Transition
    test: str
    old: Record | None
    new: Record | None


@dataclass(frozen=True)
class PackageChange:
    name: str
    old: str | None
    new: str | None
    runtime_only: bool = False


@dataclass(frozen=True)
class RunDiff:
    old: Run | None
    new: Run | None
    changes: list[Change]
    packages: list[PackageChange]

    @property
    def run(self) -> Run:
        run = self.new or self.old
        assert run is not None
        return run

    @property
    def regressions(self) -> list[Change]:
        return [change for change in self.changes if change.kind in REGRESSIONS]

    @property
    def status(self) -> ExitStatus:
        if self.regressions:
            return ExitStatus.INCOMPATIBLE
        untested = self.new is None or is_untested(self.new.result)
        return ExitStatus.COULD_NOT_TEST if untested else ExitStatus.OK


def diff(old: list[Run], new: list[Run]) -> list[RunDiff]:
    return [
        RunDiff(before, after, list(_changes(before, after)), _package_changes(before, after))
        for before, after in _pairs(old, new)
    ]


def diff_status(diffs: Iterable[RunDiff]) -> ExitStatus:
    return worst(each.status for each in diffs)


def _pairs(old: list[Run], new: list[Run]) -> list[tuple[Run | None, Run | None]]:
    """Each run with its counterpart: the same run, else the same tests on another build."""
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    keys: list[Callable[[Run], Hashable]] = [
        lambda run: run.name,
        lambda run: (run.slot, run.result.selection),
    ]
    earlier: dict[Run, Run] = {}
    left = old
    for key in keys:
        candidates = defaultdict(list)
        for run in left:
            candidates[key(run)].append(run)
        earlier |= {
            run: candidates[key(run)][0]
            for run in new
            if run not in earlier and key(run) in candidates
        }
        paired = set(earlier.values())
        left = [run for run in left if run not in paired]
    # A rerun of a few tests beside its cell's full result is not expected to come again.
    full = {run.slot for run in old if run.result.is_full}
    gone = [run for run in left if run.result.is_full or run.slot not in full]
    return [*((earlier.get(run), run) for run in new), *((run, None) for run in gone)]


def _changes(old: Run | None, new: Run | None) -> Iterator[Change]:
    before, after = _by_id(old), _by_id(new)
    cut_short = new is not None and _cut_short(new)
    for test in before | after:
        was, now = before.get(test), after.get(test)
        kind = Transition.UNTESTED if now is None and cut_short else _kind(was, now)
        if kind:
            yield Change(kind, test, was, now)


def _kind(old: Record | None, new: Record | None) -> Transition | None:
    worked = old is not None and old.outcome in _WORKING
    if new is None:
        return Transition.LOST if worked else Transition.REMOVED
    if could_not_test(new):
        return Transition.UNTESTED
    if new.outcome in BROKEN and (old is None or old.outcome not in BROKEN or could_not_test(old)):
        return Transition.FAILING
    if old is None:
        return Transition.ADDED
    if new.outcome in _WORKING:
        return None if worked else Transition.PASSING
    if worked:
        return Transition.LOST
    return None if (old.outcome, old.stage) == (new.outcome, new.stage) else Transition.ALTERED


def _by_id(run: Run | None) -> dict[str, Record]:
    return {test.id: test for test in run.result.tests} if run else {}


def _cut_short(run: Run) -> bool:
    """Whether the run stopped or met trouble, so that an absent test is no regression."""
    result = run.result
    return not result.complete or bool(result.problems) or any(map(could_not_test, result.tests))


def _package_changes(old: Run | None, new: Run | None) -> list[PackageChange]:
    if old is None or new is None:
        return []
    in_cell = _moved(old.result.packages, new.result.packages)
    in_runtime = _moved(old.result.runtime_packages, new.result.runtime_packages)
    return [
        *(PackageChange(*moved) for moved in in_cell),
        *(PackageChange(*moved, runtime_only=True) for moved in in_runtime if moved not in in_cell),
    ]


def _moved(
    old: Mapping[str, str], new: Mapping[str, str]
) -> list[tuple[str, str | None, str | None]]:
    names = sorted({*old, *new})
    return [
        (name, old.get(name), new.get(name)) for name in names if old.get(name) != new.get(name)
    ]
