"""What the page's script knows of the runs. page/results.js reads it."""

import re
from collections.abc import Hashable, Mapping, Sequence

import msgspec
from msgspec import Struct

from genai_compat import shell
from genai_compat.redaction import redact_all
from genai_compat.report import pictures
from genai_compat.report.causes import advice_for, key_of, kind_of
from genai_compat.report.document import MAIN_PACKAGES, clipped, printable
from genai_compat.report.squares import state_of_run
from genai_compat.results.format import BROKEN, Difference, Outcome, Record
from genai_compat.results.runs import Run
from genai_compat.results.verdict import could_not_test, is_incompatibility

_LONGEST_TEXT = 4000
_FAULT_LABEL = re.compile(r"\n  fault: +\w+$")


class Numbering(dict[Hashable, int]):
    """Gives each key the next number when it is first looked up."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


class _Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What happened to a test. Long texts are numbers in the page's list of texts."""

    outcome: Outcome
    kind: str
    cause: str = ""
    known_issue: str | None = None
    message: int = 0
    reason: int = 0
    advice: int = 0
    reproducible: bool = False
    difference: Difference | None = None
    details: tuple[tuple[str, str | float | bool], ...] = ()
    pictures: tuple[int | None, ...] = ()
    """Numbers in the page's list of pictures. None where the page had no room."""
    caption: int = 0


class _Run(Struct, kw_only=True):
    name: str
    state: str
    problems: str
    rerun: str
    facts: dict[str, str]
    packages: str
    runtime_packages: str


_PASS = _Finding(outcome=Outcome.PASS, kind="pass")


def page_data(runs: Sequence[Run]) -> dict[str, object]:
    """Each test, finding, text and picture is stored once. A run is a list of their numbers."""
    records = [test for run in runs for test in run.result.tests]
    tests = {test.id: test for test in records}
    addresses = pictures.addresses(records)
    picture_numbers = {png: number for number, png in enumerate(addresses)}
    texts, findings = Numbering({"": 0}), Numbering()

    def numbers(run: Run) -> list[int]:
        found = {t.id: findings[_finding(t, texts, picture_numbers)] for t in run.result.tests}
        return [found.get(test, -1) for test in tests]

    found_in_runs = [numbers(run) for run in runs]
    with_text = {
        "runs": [_run(run) for run in runs],
        "tests": [_test(test) for test in tests.values()],
        "findings": list(findings),
        "texts": [clipped(str(text), _LONGEST_TEXT) for text in texts],
    }
    redacted: dict[str, object] = redact_all(msgspec.to_builtins(with_text))
    return redacted | {
        "mainPackages": MAIN_PACKAGES,
        "foundInRuns": found_in_runs,
        "pictures": list(addresses.values()),
    }


def _test(test: Record) -> list[str]:
    """Its id, suite and model, and its id for a shell unless plain quotes make that."""
    shown = printable(test.id)
    quoted = shell.quote(shown)
    return [shown, test.suite, test.model, *([] if quoted == f"'{shown}'" else [quoted])]


def _finding(test: Record, texts: Numbering, picture_numbers: Mapping[bytes, int]) -> _Finding:
    if test.outcome is Outcome.PASS:
        return _PASS
    is_known = test.outcome is Outcome.KNOWN
    pngs = pictures.pngs_of(test.pictures) if test.pictures else ()
    return _Finding(
        outcome=test.outcome,
        kind=kind_of(test),
        cause=key_of(test) if is_known or is_incompatibility(test) else "",
        known_issue=test.known_issue,
        # As in `kind_of`, a known issue's reason takes the place of the test's label.
        message=texts[_FAULT_LABEL.sub("", test.message) if is_known else test.message],
        reason=texts[test.reason],
        advice=texts[advice_for(test)],
        reproducible=(test.observed or test.outcome) in BROKEN and not could_not_test(test),
        difference=test.difference,
        details=tuple(test.details.items()),
        pictures=tuple(map(picture_numbers.get, pngs)),
        caption=texts[test.pictures.caption if test.pictures else ""],
    )


def _run(run: Run) -> _Run:
    result = run.result
    return _Run(
        name=run.name,
        state=state_of_run(run).meaning,
        problems="\n".join(result.problems),
        # People paste it into a shell, so it must hold nothing that they cannot see.
        rerun=printable(result.rerun),
        facts={
            "GenAI build": result.genai_build,
            "CPU": result.host.cpu,
            "Python": result.host.python,
            "Started": result.started,
        },
        packages=_freeze(result.packages),
        runtime_packages=_freeze(result.runtime_packages),
    )


def _freeze(packages: dict[str, str]) -> str:
    return "\n".join(f"{name}=={version}" for name, version in sorted(packages.items()))
