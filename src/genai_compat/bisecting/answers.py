"""The answer of a search: as a document for an upstream issue, and as data."""

import platform
from collections.abc import Iterator, Sequence

from genai_compat.bisecting.bisection import Boundary, ProbeVerdict
from genai_compat.bisecting.change_search import Blame
from genai_compat.bisecting.observations import Observation, Symptom
from genai_compat.bisecting.release_search import Bisection
from genai_compat.report.document import Document, Table, counted, listed

_ABSENT = "not installed"


def bisection_document(found: Bisection, commands: Sequence[str]) -> Document:
    first = found.boundaries[0]
    before, after = (found.judged[position].seen for position in first)
    tables = [
        *_bisection_tables(found),
        _failure(found.symptom, before if found.is_fix(first) else after),
        _environment(before, after),
    ]
    headline = " ".join(_sentence(found, change) for change in found.boundaries)
    return Document(f"Bisection of {found.package}", headline, tables, commands)


def bisection_data(found: Bisection) -> dict[str, object]:
    changes = [_change_data(found, change) for change in found.boundaries]
    probes = {found.builds[position].version: each for position, each in found.judged.items()}
    return {
        "package": found.package,
        **changes[0],
        "skipped": [
            version for version, each in probes.items() if each.verdict is ProbeVerdict.SKIP
        ],
        "changes": changes,
        "probes": [
            {"version": version, "verdict": each.verdict, "reason": each.reason}
            for version, each in probes.items()
        ],
    }


def blame_document(found: Blame, commands: Sequence[str]) -> Document:
    sides = (found.mixtures.good, found.mixtures.bad)
    rows = [
        [name, *(str(side[name].version) if name in side else _ABSENT for side in sides), role]
        for name, role in _roles(found)
    ]
    tables = [
        Table("Packages", "", ["Package", "Good", "Bad", "Role"], rows),
        *(_bisection_tables(found.release) if found.release else ()),
        _failure(found.symptom, found.bad.seen),
        _environment(found.good, found.bad.seen),
        Table("Caveats", "", ["Note"], [[note] for note in found.notes]),
    ]
    return Document("Blame", " ".join(_blame_sentences(found)), tables, commands)


def blame_data(found: Blame) -> dict[str, object]:
    return {
        "packages": sorted(found.culprits),
        "companions": sorted(found.companions),
        "unproven": sorted(found.unproven),
        "other_causes": [sorted(cause) for cause in found.other_causes],
        "changed": sorted(found.mixtures.changes),
        "release": bisection_data(found.release) if found.release else None,
        "notes": found.notes,
    }


def _change_data(found: Bisection, change: Boundary) -> dict[str, object]:
    return {
        "before": found.builds[change.before].version,
        "after": found.builds[change.after].version,
        "kind": "fix" if found.is_fix(change) else "regression",
        "untested_between": _inside(found, change),
        "also_changed": _also_changed(found, change),
    }


def _inside(found: Bisection, change: Boundary) -> list[str]:
    return [build.version for build in found.builds[change.before + 1 : change.after]]


def _also_changed(found: Bisection, change: Boundary) -> dict[str, tuple[str | None, str | None]]:
    before, after = (found.judged[position].seen.packages for position in change)
    return {
        name: (before.get(name), after.get(name))
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name) and name.split()[0] != found.package
    }


def _sentence(found: Bisection, change: Boundary) -> str:
    before, after = (found.builds[position].version for position in change)
    was, now = ("fails", "passes") if found.is_fix(change) else ("passes", "fails")
    text = f"The probe {was} with {found.package} {before} and {now} with {after}."
    if inside := _inside(found, change):
        text += f" The change lies in that range: {listed(inside)} had to be skipped."
    if others := _also_changed(found, change):
        text += f" The cause may also lie in what moved with it: {listed(others)}."
    return text


def _bisection_tables(found: Bisection) -> Iterator[Table]:
    rows = [
        [build.version, str(build.date or "unknown"), each.verdict, each.reason]
        for position, each in found.judged.items()
        for build in [found.builds[position]]
    ]
    note = f"Probed {len(rows)} of {counted(len(found.builds), 'release')}."
    yield Table("Releases", note, [found.package, "Date", "Verdict", "Reason"], rows)
    for change in found.boundaries:
        header = ["Package", *(f"With {found.builds[position].version}" for position in change)]
        moved = _also_changed(found, change).items()
        rows = [[name, old or _ABSENT, new or _ABSENT] for name, (old, new) in moved]
        yield Table("What else differs", "", header, rows)


def _failure(symptom: Symptom, seen: Observation) -> Table:
    rows = [[test, seen.of(test).message] for test in symptom.failures if seen.of(test).message]
    return Table("Failure", "", ["Probe", "Message"], rows)


def _environment(one: Observation, other: Observation) -> Table:
    shared = sorted(one.packages.items() & other.packages.items())
    rows = [
        ["Python", other.python],
        ["Platform", f"{platform.system()} {platform.machine()}"],
        ["Packages", ", ".join(f"{name} {version}" for name, version in shared) or "no others"],
    ]
    return Table("Environment", "", ["", "On both sides"], rows)


def _roles(found: Blame) -> Iterator[tuple[str, str]]:
    for name in sorted(found.culprits):
        yield name, "cannot be ruled out" if name in found.unproven else "culprit"
    yield from ((name, "has to move with it") for name in sorted(found.companions))
    for number, cause in enumerate(found.other_causes, 2):
        yield from ((name, f"cause {number}") for name in sorted(cause))


def _blame_sentences(found: Blame) -> Iterator[str]:
    names = listed(sorted(found.culprits), limit=10) + " together" * (len(found.culprits) > 1)
    changed = counted(len(found.mixtures.changes), "changed package")
    yield f"Of {changed}, changing {names} breaks the probe."
    if found.unproven:
        yield f"It could not be tested without {listed(sorted(found.unproven))}."
    for cause in found.other_causes:
        yield f"Changing {listed(sorted(cause))} breaks it too."
    if found.release:
        yield _sentence(found.release, found.release.boundaries[0])
