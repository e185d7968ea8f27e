"""Failures that are understood and expected, each within exact bounds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field, structs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from genai_compat.errors import BadInput, suggestion
from genai_compat.files import read_toml
from genai_compat.results.format import AGREEING, BROKEN, Host, Outcome, Record, Stage
from genai_compat.results.verdict import could_not_test
from genai_compat.versions import satisfied

Text = Annotated[str, Meta(min_length=1)]

CPU_FEATURES = ("avx2", "avx512f", "avx512_bf16", "avx512_fp16", "amx_bf16", "asimd", "sve")
"""The instruction sets that change which kernels and default precision OpenVINO picks."""
# No failure says these, so a pattern that finds one would excuse nearly all.
_NONSENSE = ("", "Qz7 qz")
# Above the likeness of two real names, such as optimum-onnx and optimum-intel.
_MISSPELT = 0.8


class KnownIssue(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Text
    tests: Annotated[list[Text], Meta(min_length=1)]
    """Test ids, in which `*` stands for any text."""
    outcome: Literal["mismatch", "error", "crash", "timeout"]
    message: Text
    """A regular expression that the failure's message must contain."""
    reason: Text
    exceptions: list[Text] = field(name="except", default_factory=list)
    """Ids that `tests` matches, and that the issue does not touch."""
    stage: Stage | None = None
    exporter: list[str] = []
    runtime: list[str] = []
    platform: Literal["linux", "darwin", "win32"] | None = None
    device: str | None = None
    cpu_feature: str | None = None
    link: str | None = None


class _File(Struct, forbid_unknown_fields=True):
    issue: list[KnownIssue] = []


@dataclass(frozen=True)
class Installation:
    """Where the tests run."""

    packages: Mapping[str, str]
    runtime_packages: Mapping[str, str]
    host: Host
    device: str


def load(path: Path) -> list[KnownIssue]:
    issues = read_toml(path, _File).issue
    names = [issue.name for issue in issues]
    for issue in issues:
        place = f"{path}, issue {issue.name!r}"
        if names.count(issue.name) > 1:
            raise BadInput(f"{place}: two issues have this name.")
        try:
            _check(issue)
        except (re.error, ValueError) as error:
            raise BadInput(f"{place}: {error}") from None
    return issues


def package_of(requirement: str) -> str:
    """The canonical name. Raises ValueError for anything but a name and a range."""
    parsed = Requirement(requirement)
    if parsed.marker or parsed.url or parsed.name[0].isdigit():
        raise ValueError(f"{requirement!r} must be only a name and a range, such as 'torch>=2.9'.")
    return canonicalize_name(parsed.name)


def applicable(issues: Sequence[KnownIssue], installation: Installation) -> list[KnownIssue]:
    for issue in issues:
        _refuse_misspelt(issue, {*installation.packages, *installation.runtime_packages})
    return [
        issue
        for issue in issues
        if all(satisfied(needs, installation.packages) for needs in issue.exporter)
        and all(satisfied(needs, installation.runtime_packages) for needs in issue.runtime)
        and issue.platform in (None, installation.host.platform)
        and (issue.device is None or issue.device.upper() == installation.device.split(".")[0])
        and (issue.cpu_feature is None or issue.cpu_feature in installation.host.cpu_features)
    ]


def covers(issue: KnownIssue, test_id: str) -> bool:
    return _matches(issue.tests, test_id) and not _matches(issue.exceptions, test_id)


def judged(record: Record, issues: Sequence[KnownIssue]) -> Record:
    """The record as `known` or `fixed`, if one of these applicable issues makes it so."""
    covering = [issue for issue in issues if covers(issue, record.id)]
    if covering and record.outcome in AGREEING:
        name = covering[0].name
        message = f"This passes, yet the known issue {name!r} expects it to fail. Narrow the entry."
        return structs.replace(
            record,
            outcome=Outcome.FIXED,
            observed=record.outcome,
            known_issue=name,
            message=message,
        )
    if record.outcome in BROKEN and not could_not_test(record):
        for issue in covering:
            same_way = issue.outcome == record.outcome and issue.stage in (None, record.stage)
            if same_way and re.search(issue.message, record.message):
                return structs.replace(
                    record,
                    outcome=Outcome.KNOWN,
                    observed=record.outcome,
                    known_issue=issue.name,
                    reason=" ".join(filter(None, [issue.reason, issue.link])),
                )
    return record


def _check(issue: KnownIssue) -> None:
    for requirement in (*issue.exporter, *issue.runtime):
        package_of(requirement)
    if any(re.search(issue.message, text) for text in _NONSENSE):
        raise ValueError("`message` matches any failure. Quote a part of this one.")
    if issue.cpu_feature is not None and issue.cpu_feature not in CPU_FEATURES:
        hint = suggestion(issue.cpu_feature, CPU_FEATURES)
        raise ValueError(f"`cpu_feature` must be one of {', '.join(CPU_FEATURES)}.{hint}")


def _refuse_misspelt(issue: KnownIssue, installed: set[str]) -> None:
    """A package may be absent; one that nearly has an installed one's name is misspelt."""
    for name in map(package_of, (*issue.exporter, *issue.runtime)):
        near = get_close_matches(name, installed, cutoff=_MISSPELT)
        if near and name not in installed:
            hint = suggestion(name, near)
            raise BadInput(f"Known issue {issue.name!r}: {name} is not installed.{hint}")


def _matches(tests: Sequence[str], test_id: str) -> bool:
    return _pattern(tuple(tests)).fullmatch(test_id) is not None


@cache
def _pattern(tests: tuple[str, ...]) -> re.Pattern[str]:
    # Test ids are full of brackets, so only the star is special.
    return re.compile("|".join(".*".join(map(re.escape, test.split("*"))) for test in tests))
