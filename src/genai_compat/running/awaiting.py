"""Which results a report waits for, and whether one that came is what the matrix declares."""

import configparser
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from genai_compat.matrix import locks
from genai_compat.matrix.cells import Cell, Runtime, Target
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS, Spec
from genai_compat.paths import PROJECT
from genai_compat.results.format import Result
from genai_compat.results.runs import Run, with_missing

_NAMED = 3


def against(targets: Sequence[Target], runs: list[Run]) -> list[Run]:
    """The runs, and a missing one for each pair of the targets that none of them stands for."""
    pairs = [(target.cell, runtime) for target in targets for runtime in target.runtimes]
    awaited = [_awaited(*pair) for pair in pairs]
    declared = {run.slot: pair for run, pair in zip(awaited, pairs, strict=True)}
    checked = [
        replace(run, result=_with_departures(run.result, *declared[run.slot]))
        if run.result.is_full and run.slot in declared
        else run
        for run in runs
    ]
    return with_missing(checked, awaited)


def _awaited(cell: Cell, runtime: Runtime | None) -> Run:
    name = runtime.name if runtime else None
    return Run.awaited(cell.name, cell.mix.transformers, name, cell.matrix)


def _with_departures(result: Result, cell: Cell, runtime: Runtime | None) -> Result:
    """What it did otherwise than is declared now, as the override or filter that it amounts to."""
    moved = [
        *_unlocked(result.packages, cell.spec, [TRANSFORMERS, OPTIMUM_INTEL, GENAI]),
        *_unlocked(result.runtime_packages, (runtime or cell).spec, [GENAI]),
    ]
    absent = tuple(f"no test of {path}" for path in _untested_paths(result, cell))
    return structs.replace(
        result,
        overrides={"with": ", ".join([*dict.fromkeys(moved)][:_NAMED])} if moved else {},
        selection=structs.replace(result.selection, filters=absent),
    )


def _unlocked(packages: Mapping[str, str], spec: Spec, needed: list[str]) -> Iterator[str]:
    """A lock serves every platform, so it holds packages that a run may rightly lack."""
    assert spec.lock_file
    pins = locks.requirements_in(locks.read_lock(spec, spec.lock_file))
    fitting = {
        pin.name
        for pin in pins
        if pin.name in packages and pin.specifier.contains(packages[pin.name], prereleases=True)
    }
    for name in dict.fromkeys([*needed, *packages]):
        if name not in fitting:
            yield f"{name}=={packages[name]}" if name in packages else f"no {name}"


def _untested_paths(result: Result, cell: Cell) -> Iterator[str]:
    root = cell.tests.folder if cell.tests else PROJECT
    files = {Path(test.id.partition("::")[0]) for test in result.tests}
    for path in cell.tests.paths if cell.tests else _suite_paths():
        holds_tests = (root / path).is_file() or any((root / path).rglob("test_*.py"))
        if holds_tests and not any(file.is_relative_to(path) for file in files):
            yield path


def _suite_paths() -> list[str]:
    settings = configparser.ConfigParser()
    settings.read(PROJECT / "pytest.ini", encoding="utf-8")
    return settings["pytest"]["testpaths"].split()
