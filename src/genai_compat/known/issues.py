"""The entries of a known-issues file: what each says, and where it applies."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from genai_compat.errors import BadInput, suggestion
from genai_compat.files import read_toml
from genai_compat.known.patterns import TooSlow, matches_id, search_each
from genai_compat.models.catalogue import misspelt_type
from genai_compat.models.traits import TRAITS, TYPE_PREFIX, type_trait
from genai_compat.paths import MATRICES
from genai_compat.results.format import Host, Stage
from genai_compat.versions import satisfied

Text = Annotated[str, Meta(min_length=1)]

BUNDLED = MATRICES / "known_issues.toml"
ONE_CORE = "one_core"
CPU_FEATURES = (
    *("avx2", "avx512f", "avx512_bf16", "avx512_fp16", "amx_bf16", "asimd", "sve"),
    ONE_CORE,
)
"""The instruction sets that change which kernels and default precision OpenVINO picks."""
# No failure says these, so a pattern that finds one would excuse nearly all.
_NONSENSE = ("", "Qz7 qz")
# Above the likeness of two real names, such as optimum-onnx and optimum-intel.
_MISSPELT = 0.8


class KnownIssue(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Text
    tests: Annotated[list[Text], Meta(min_length=1)] = []
    """Test ids, in which `*` stands for any text. Without them, `models` and `traits` choose."""
    exceptions: list[Text] = field(name="except", default_factory=list)
    """Ids that the issue does not touch."""
    models: list[Text] = []
    """Model types, of which a test must run one."""
    traits: list[Text] = []
    """What a test's model and backend must all have."""
    options: list[Text] = []
    """The generation options that bring the fault out. They inform people, and choose no test."""
    outcome: Literal["mismatch", "error", "crash", "timeout"]
    stage: Stage | None = None
    message: Text | None = None
    """A regular expression that the failure's message must contain."""
    exporter: list[str] = []
    runtime: list[str] = []
    platform: Literal["linux", "darwin", "win32"] | None = None
    device: str | None = None
    cpu_feature: str | None = None
    reason: Text
    remedy: Text | None = None
    link: str | None = None

    @property
    def is_exact(self) -> bool:
        """Whether it excuses only recorded answers."""
        return self.message is None

    def names(self, test_id: str) -> bool:
        """Whether the test's id fits, whatever its traits."""
        chosen = any(matches_id(pattern, test_id) for pattern in self.tests or ["*"])
        return chosen and not any(matches_id(pattern, test_id) for pattern in self.exceptions)

    def fits(self, traits: Collection[str]) -> bool:
        has_model = not self.models or any(type_trait(name) in traits for name in self.models)
        return has_model and all(trait in traits for trait in self.traits)


class _File(Struct, forbid_unknown_fields=True):
    issue: list[KnownIssue] = []
    include: list[Text] = []
    """Further files of entries, by their paths from this one's folder."""


@dataclass(frozen=True)
class Installation:
    """Where the tests run."""

    packages: Mapping[str, str]
    runtime_packages: Mapping[str, str]
    host: Host
    device: str


def load(path: Path = BUNDLED) -> list[KnownIssue]:
    issues = _with_included(path)
    for name, count in Counter(issue.name for issue in issues).most_common(1):
        if count > 1:
            raise BadInput(f"{path}, issue {name!r}: two issues have this name.")
    for issue in issues:
        try:
            _check(issue)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            raise BadInput(f"{path}, issue {issue.name!r}: {error}") from None
    _check_messages(issues, path)
    return issues


@cache
def package_of(requirement: str) -> str:
    """The canonical name. Raises ValueError for anything but a name and a range."""
    parsed = Requirement(requirement)
    if parsed.marker or parsed.url or parsed.name[0].isdigit():
        raise ValueError(f"{requirement!r} must be only a name and a range, such as 'torch>=2.9'.")
    return canonicalize_name(parsed.name)


def applicable(issues: Sequence[KnownIssue], installation: Installation) -> list[KnownIssue]:
    installed = frozenset({*installation.packages, *installation.runtime_packages})
    for issue in issues:
        for name in map(package_of, (*issue.exporter, *issue.runtime)):
            if hint := _misspelling(name, installed):
                raise BadInput(f"Known issue {issue.name!r}: {name} is not installed.{hint}")
    return [
        issue
        for issue in issues
        if all(satisfied(needs, installation.packages) for needs in issue.exporter)
        and all(satisfied(needs, installation.runtime_packages) for needs in issue.runtime)
        and issue.platform in (None, installation.host.platform)
        and (issue.device is None or issue.device.upper() == installation.device.split(".")[0])
        and (issue.cpu_feature is None or issue.cpu_feature in installation.host.cpu_features)
    ]


def _with_included(path: Path) -> list[KnownIssue]:
    file = read_toml(path, _File)
    issues = file.issue
    for name in file.include:
        included = read_toml(path.parent / name, _File)
        if included.include:
            raise BadInput(
                f"{path.parent / name} is included by {path}, and cannot include others."
            )
        issues += included.issue
    return issues


def _check(issue: KnownIssue) -> None:
    for requirement in (*issue.exporter, *issue.runtime):
        package_of(requirement)
    if issue.message is not None:
        re.compile(issue.message)
    elif issue.outcome != "mismatch":
        raise ValueError(f"`message` is required. Quote a part of this {issue.outcome}.")
    if issue.cpu_feature is not None and issue.cpu_feature not in CPU_FEATURES:
        hint = suggestion(issue.cpu_feature, CPU_FEATURES)
        raise ValueError(f"`cpu_feature` must be one of {', '.join(CPU_FEATURES)}.{hint}")
    _check_choice(issue)


def _check_choice(issue: KnownIssue) -> None:
    if not (issue.tests or issue.models or issue.traits):
        raise ValueError("it chooses no test. Give `tests`, `models` or `traits`.")
    for trait in sorted(set(issue.traits) - TRAITS):
        hint = suggestion(trait, TRAITS) or " A model type goes in `models`."
        raise ValueError(f"{trait!r} is not one of the traits {', '.join(sorted(TRAITS))}.{hint}")
    for name in issue.models:
        if meant := misspelt_type(type_trait(name).removeprefix(TYPE_PREFIX)):
            raise ValueError(f"{name!r} is no model type. Did you mean {meant!r}?")


def _check_messages(issues: Sequence[KnownIssue], path: Path) -> None:
    names = {issue.message: issue.name for issue in issues if issue.message is not None}
    try:
        too_wide = search_each(list(names), _NONSENSE)
    except TooSlow as error:
        raise BadInput(f"{path}, issue {names[error.pattern]!r}: {error}") from None
    if any(too_wide):
        place = f"{path}, issue {list(names.values())[too_wide.index(True)]!r}"
        raise BadInput(f"{place}: `message` matches any failure. Quote a part of this one.")


@cache
def _misspelling(name: str, installed: frozenset[str]) -> str:
    """A package may be absent; one that nearly has an installed one's name is misspelt."""
    if name in installed:
        return ""
    return suggestion(name, get_close_matches(name, installed, cutoff=_MISSPELT))
