"""What a probe saw in one environment, and the verdict that follows from it."""

import re
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from genai_compat.bisecting.bisection import ProbeVerdict
from genai_compat.errors import BadInput, CouldNotTest
from genai_compat.report.causes import description_of, signature
from genai_compat.results.format import AGREEING, BROKEN, Record

_IMPORT_ERROR = re.compile(r"(?:ImportError|ModuleNotFoundError)\b")


class Status(StrEnum):
    PASSED = "passes"
    FAILED = "fails"
    UNTESTED = "cannot be tested"


class Sighting(Struct, frozen=True, kw_only=True):
    """Of one test, or of the user's command."""

    state: Status
    way: str = ""
    """Equal for two failures that differ only in their wording."""
    essence: str = ""
    """Equal for two failures that differ only in paths and numbers."""
    message: str = ""

    def __str__(self) -> str:
        return f"{self.state}: {self.message}" if self.message else self.state


class Observation(Struct, frozen=True, kw_only=True):
    findings: dict[str, Sighting] = {}
    problem: str = ""
    """Why there are no findings."""
    bad_usage: bool = False
    packages: dict[str, str] = {}
    python: str = ""

    def of(self, test: str) -> Sighting:
        absent = Sighting(state=Status.UNTESTED, message=self.problem or f"{test} did not run")
        return self.findings.get(test, absent)

    def having(self, state: Status) -> list[str]:
        return [test for test, finding in self.findings.items() if finding.state is state]


class Judgement(Struct, frozen=True, kw_only=True):
    verdict: ProbeVerdict
    reason: str
    seen: Observation

    def __str__(self) -> str:
        return f"{self.verdict} ({self.reason})" if self.reason else self.verdict


class Symptom(Struct, frozen=True):
    """How the bad end fails the tests that the good end passes. No other test counts."""

    failures: dict[str, Sighting]

    def judge(self, seen: Observation) -> Judgement:
        for test, failure in self.failures.items():
            if (found := seen.of(test)).state is Status.FAILED and found.way == failure.way:
                return Judgement(verdict=ProbeVerdict.BAD, reason=found.message, seen=seen)
        for found in map(seen.of, self.failures):
            if found.state is not Status.PASSED:
                other = "fails in another way: " * (found.state is Status.FAILED)
                return Judgement(verdict=ProbeVerdict.SKIP, reason=other + found.message, seen=seen)
        return Judgement(verdict=ProbeVerdict.GOOD, reason="", seen=seen)

    def is_worded_alike(self, one: Observation, other: Observation) -> bool:
        return all(one.of(test).essence == other.of(test).essence for test in self.failures)


def finding_of(record: Record) -> Sighting:
    if record.outcome in AGREEING:
        return Sighting(state=Status.PASSED)
    if record.outcome not in BROKEN:
        return Sighting(state=Status.UNTESTED, message=description_of(record))
    return Sighting(
        state=Status.FAILED,
        way=f"{record.outcome} {record.stage} {bool(_IMPORT_ERROR.match(record.message))}",
        essence=" ".join(signature(record)),
        message=description_of(record),
    )


def agreed(repeats: Sequence[Observation]) -> Observation:
    """What every repeat saw. A test on which they differ is flaky, and so says nothing."""
    findings = {}
    for test in dict.fromkeys(test for seen in repeats for test in seen.findings):
        found = [seen.of(test) for seen in repeats]
        if len({(each.state, each.way) for each in found}) == 1:
            findings[test] = found[0]
        else:
            passes = sum(each.state is Status.PASSED for each in found)
            message = f"the probe is flaky: it passed {passes} of {len(found)} times"
            findings[test] = Sighting(state=Status.UNTESTED, message=message)
    return replace(repeats[0], findings=findings)


def require_tested(seen: Observation, end: str) -> Observation:
    if seen.having(Status.PASSED) or seen.having(Status.FAILED):
        return seen
    reason = next((each.message for each in seen.findings.values()), seen.problem)
    raise (BadInput if seen.bad_usage else CouldNotTest)(f"{end} cannot be tested: {reason}")


def symptom_of(good: Observation, bad: Observation, good_end: str, bad_end: str) -> Symptom:
    """Refuses two ends that no test tells apart."""
    failing, passing = bad.having(Status.FAILED), good.having(Status.PASSED)
    if telling := [test for test in failing if test in passing]:
        return Symptom({test: bad.of(test) for test in telling})
    if failing:
        end, found, advice = good_end, good.of(failing[0]), "Give a --good that passes."
    elif untested := [test for test in passing if bad.of(test).state is Status.UNTESTED]:
        end, found, advice = bad_end, bad.of(untested[0]), ""
    else:
        swapped = good.having(Status.FAILED)
        end, found = bad_end, Sighting(state=Status.PASSED)
        advice = f"{good_end} fails: swap the two." if swapped else "Give a --bad that fails."
    if found.state is Status.UNTESTED:
        raise CouldNotTest(f"{end} {found}")
    raise BadInput(f"{end} {found}\n{advice}")
