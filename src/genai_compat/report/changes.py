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
_MOST_PACKAGES = 6
_ALWAYS_NAMED = {"Run", "GenAI build", "CPU", "Python", *MAIN_PACKAGES, *OPENVINO_TRIO}
_RUNTIME_ONLY = " (runtime)"
_ABSENT = "absent"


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
            listed((change.test for _, change in group), limit=1),
            listed(test.model for _, change in group if (test := change.new or change.old)),
            places(run for run, _ in group),
        ]

    groups = sorted(grouped(found, lambda item: _cause(item[1])).values(), key=len, reverse=True)
    return Table(
        kind.value, "", ["Count", "Change", "Tests", "Models", "Cells"], [row(g) for g in groups]
    )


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
    rows = [[*what, places(run for run, _ in group)] for what, group in groups.items()]
    main = [row for row in rows if row[0].removesuffix(_RUNTIME_ONLY) in _ALWAYS_NAMED]
    others = grouped((row for row in rows if row not in main), _direction)
    shown = [*main, *(row for group in others.values() for row in _folded(group))]
    header = ["What", "Old", "New", "Cells"]
    return Table("Versions and environment", "", header, shown, Layout.COLUMNS)


def _direction(row: list[str]) -> tuple[str, str]:
    _, old, new, _ = row
    return _ABSENT if old == _ABSENT else "…", _ABSENT if new == _ABSENT else "…"


def _folded(rows: list[list[str]]) -> list[list[str]]:
    """Many packages that came, went or moved, as with another build of torch, make one row."""
    names = list(dict.fromkeys(name for name, *_ in rows))
    if len(names) <= _MOST_PACKAGES:
        return rows
    cells = listed((row[-1] for row in rows), separator="; ")
    return [[listed(names, _MOST_PACKAGES // 2), *_direction(rows[0]), cells]]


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
        name = package.name + _RUNTIME_ONLY * package.runtime_only
        yield name, package.old or _ABSENT, package.new or _ABSENT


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
