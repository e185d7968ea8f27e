"""The report of a diff, with the commands that find what caused each regression."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from genai_compat import shell
from genai_compat.errors import ExitStatus
from genai_compat.report.causes import description_of, kind_of, signature
from genai_compat.report.document import (
    MAIN_PACKAGES,
    Document,
    Entry,
    Layout,
    Places,
    Table,
    clipped,
    grouped,
    listed,
)
from genai_compat.report.overview import gaps
from genai_compat.results.diff import Change, PackageChange, RunDiff, Transition, diff_status
from genai_compat.results.format import AGREEING, BROKEN, Record
from genai_compat.results.runs import Run, in_order
from genai_compat.results.verdict import is_incompatibility
from genai_compat.versions import OPENVINO_TRIO

_VERDICTS = {
    ExitStatus.OK: "No regression",
    ExitStatus.INCOMPATIBLE: "Regression",
    ExitStatus.COULD_NOT_TEST: "Could not compare everything",
}
# Released in lock-step, so a bisect of GenAI moves all three.
_MIX_OPTIONS = {"optimum-intel": "optimum-intel", "openvino-genai": "genai"}
_MOST_COMMANDS = 10
_MOST_TESTS = 5


def changes(diffs: Sequence[RunDiff]) -> Document:
    places = Places(in_order(each.run for each in diffs))
    found = [(each.run, change) for each in diffs for change in each.changes]
    by_kind = grouped(found, lambda item: item[1].kind)
    tables = [
        *(_change_table(kind, by_kind.get(kind, []), places) for kind in Transition),
        Table(
            "Gaps in the new results", "", ["Why", "Cells"], _gaps(diffs, places), Layout.COLUMNS
        ),
        _environment_table(diffs, places),
    ]
    return Document("What changed", _headline(diffs), tables, _next_commands(diffs))


def _headline(diffs: Sequence[RunDiff]) -> str:
    kinds = Counter(change.kind for each in diffs for change in each.changes)
    parts = [f"{kinds[kind]:,} {kind.value.lower()}" for kind in Transition if kinds[kind]]
    tests = (test for each in diffs if each.new for test in each.new.result.tests)
    failing = sum(test.outcome in BROKEN and is_incompatibility(test) for test in tests)
    if still := failing - kinds[Transition.FAILING]:
        parts.append(f"{still:,} still failing")
    return f"{_VERDICTS[diff_status(diffs)]}: {', '.join(parts) or 'no outcome changed'}."


def _change_table(kind: Transition, found: Sequence[tuple[Run, Change]], places: Places) -> Table:
    def row(group: Sequence[tuple[Run, Change]]) -> list[Entry]:
        first = group[0][1]
        now = description_of(first.new) if first.new else "absent"
        return [
            f"{len(group):,}",
            clipped(f"{_outcome(first.old)} → {now}"),
            listed((change.test for _, change in group), limit=_MOST_TESTS),
            places(run for run, _ in group),
        ]

    groups = sorted(grouped(found, lambda item: _cause(item[1])).values(), key=len, reverse=True)
    return Table(kind.value, "", ["Count", "Change", "Tests", "Cells"], [row(g) for g in groups])


def _cause(change: Change) -> Hashable:
    return _outcome(change.old), change.new and signature(change.new)


def _outcome(test: Record | None) -> str:
    return kind_of(test) if test else "absent"


def _gaps(diffs: Sequence[RunDiff], places: Places) -> list[tuple[str, str]]:
    gone = [each.run for each in diffs if each.new is None]
    missing = [("Missing: only the old results have this run", places(gone))] if gone else []
    return missing + gaps([each.new for each in diffs if each.new])


def _environment_table(diffs: Sequence[RunDiff], places: Places) -> Table:
    moved = ((each.run, what) for each in diffs for what in _environment_changes(each))
    groups = grouped(moved, lambda item: item[1])
    return Table(
        "Versions and environment",
        "",
        ["What", "Old", "New", "Cells"],
        [[*what, places(run for run, _ in group)] for what, group in groups.items()],
        Layout.COLUMNS,
    )


def _environment_changes(each: RunDiff) -> Iterator[tuple[str, str, str]]:
    if each.old is None or each.new is None:
        return
    old, new = each.old.result, each.new.result
    facts = [
        ("Run", each.old.name, each.new.name),
        ("GenAI build", old.genai_build, new.genai_build),
        ("CPU", old.host.cpu, new.host.cpu),
        ("Python", old.host.python, new.host.python),
    ]
    yield from (fact for fact in facts if fact[1] != fact[2])
    for package in sorted(each.packages, key=lambda package: package.name not in MAIN_PACKAGES):
        name = f"{package.name} (runtime)" if package.runtime_only else package.name
        yield name, package.old or "absent", package.new or "absent"


def _next_commands(diffs: Sequence[RunDiff]) -> list[str]:
    """One for each cause of a failure. A search needs an earlier pass and a changed package."""
    searches: dict[Hashable, str] = {}
    reruns: dict[Hashable, str] = {}
    for each in diffs:
        for change in each.regressions:
            if change.new is None or (change.new.observed or change.new.outcome) not in BROKEN:
                continue
            cause, test = signature(change.new), shell.quote(change.test)
            if change.old and change.old.outcome in AGREEING and each.packages:
                searches.setdefault(cause, f"{_search(each)} -- {test}")
            elif rerun := each.run.result.rerun:
                reruns.setdefault(cause, f"{rerun} -- {test}")
    left = (command for cause, command in reruns.items() if cause not in searches)
    return [*searches.values(), *left][:_MOST_COMMANDS]


def _search(each: RunDiff) -> str:
    assert each.old is not None
    package = _sole_suspect(each.packages)
    if package is None:
        words = ["blame", "--good", str(each.old.path), "--bad", str(each.run.path)]
        return shell.join(["genai-compat", *words])
    words = ["bisect", package.name, "--good", str(package.old), "--bad", str(package.new)]
    result = each.run.result
    # An exporter of the grid, or an ad hoc mix, is not named by its transformers alone.
    is_mix = "optimum-intel" in result.cell or bool(result.overrides.keys() & _MIX_OPTIONS.values())
    options = {"transformers": "transformers"} | (_MIX_OPTIONS if is_mix else {})
    for name, option in options.items():
        if name in result.packages and (name != package.name or package.runtime_only):
            words += [f"--{option}", result.packages[name]]
    if package.name != "openvino-genai" and result.runtime:
        words += ["--runtime", result.runtime]
    return shell.join(["genai-compat", *words])


def _sole_suspect(packages: Sequence[PackageChange]) -> PackageChange | None:
    if any(package.name == "openvino-genai" for package in packages):
        # A runtime holds nothing but GenAI and what came with it.
        own = (p for p in packages if not (p.runtime_only or p.name in OPENVINO_TRIO))
        packages = [*own, *(p for p in packages if p.name == "openvino-genai")]
    return packages[0] if len(packages) == 1 and packages[0].old and packages[0].new else None
