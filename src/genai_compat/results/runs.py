"""A folder of result files, read as runs in the order of their versions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from genai_compat.errors import BadInput
from genai_compat.results.format import FORMAT, Result, Slot
from genai_compat.results.storage import load
from genai_compat.results.verdict import as_grid

_CELL_PREFIX = "transformers-"


@dataclass(frozen=True, eq=False)
class Run:
    result: Result
    path: Path | None
    """None where the run was expected and never reported."""

    @classmethod
    def awaited(
        cls, cell: str, transformers: str, runtime: str | None = None, matrix: str | None = None
    ) -> "Run":
        packages = {"transformers": transformers}
        empty = Result(
            format=FORMAT,
            cell=cell,
            matrix=matrix,
            runtime=runtime,
            packages=packages,
            runtime_packages={},
            tests=[],
        )
        return cls(empty, None)

    @property
    def missing(self) -> bool:
        return self.path is None

    @property
    def slot(self) -> Slot:
        return self.result.slot

    @property
    def short_cell(self) -> str:
        """The versions alone, such as 5.5.0 or 4.53.3/1.25.2/2025.3.0.0."""
        versions = self.result.cell.removeprefix(_CELL_PREFIX)
        return self._of_matrix(re.sub("-(optimum-intel|genai)-", "/", versions))

    @property
    def scope(self) -> str:
        """What keeps the run from standing for its cell, as a suffix to its name."""
        result, selection = self.result, self.result.selection
        parts = [
            *(["quick"] if selection.quick else []),
            *selection.suites,
            *selection.filters,
            *(f"--{option} {value}" for option, value in sorted(result.overrides.items())),
            *([] if result.complete or self.missing else ["unfinished"]),
        ]
        return f" ({', '.join(parts)})" if parts else ""

    @property
    def name(self) -> str:
        pair = " on ".join(filter(None, [self.result.cell, self.result.runtime]))
        return self._of_matrix(pair) + self.scope

    def _of_matrix(self, name: str) -> str:
        return f"{self.result.matrix}: {name}" if self.result.matrix else name


def version_order(text: str) -> tuple[bool, Version, str]:
    """Sorts 4.9 before 4.10, and what is no version last."""
    try:
        return False, Version(text), text
    except InvalidVersion:
        return True, Version("0"), text


def in_order(runs: Iterable[Run]) -> list[Run]:
    def key(run: Run) -> tuple[object, ...]:
        transformers = run.result.packages.get("transformers", run.short_cell)
        runtime = version_order(run.result.runtime or "0")
        return version_order(transformers), run.result.cell, runtime, run.scope

    return sorted(runs, key=key)


def read_runs(source: Path) -> list[Run]:
    """The runs in one result file, or in the files of a folder. There may be none."""
    # Hidden files are drafts being written, or the "._name" files that macOS adds to archives.
    paths = sorted(source.glob("[!.]*.[jJ][sS][oO][nN]")) if source.is_dir() else [source]
    runs: dict[str, Run] = {}
    for path in paths:
        run = Run(load(path), path)
        _refuse_repeated_tests(run)
        if (first := runs.setdefault(run.name, run)) is not run:
            raise BadInput(f"{first.path} and {path} are both results of {run.name!r}. Keep one.")
    return in_order(_with_early_grids(runs.values()))


def with_missing(runs: list[Run], awaited: Iterable[Run]) -> list[Run]:
    """Adds each awaited run for which no full result came."""
    reported = {run.slot for run in runs if run.result.is_full}
    absent = {run.slot: run for run in awaited if run.slot not in reported}
    return in_order([*runs, *absent.values()])


def require_some(runs: list[Run], source: Path) -> list[Run]:
    if not runs:
        raise BadInput(f"{source} holds no result files (*.json). `genai-compat run` writes them.")
    return runs


def _with_early_grids(runs: Iterable[Run]) -> Iterator[Run]:
    """A result of 0.1.0 lacks `compared_on`, so the results beside it have to tell."""
    early = defaultdict(list)
    for run in runs:
        if all(test.examined is None for test in run.result.tests):
            early[run.short_cell, run.scope].append(run)
        else:
            yield run
    for group in early.values():
        yield from map(Run, as_grid([run.result for run in group]), (run.path for run in group))


def _refuse_repeated_tests(run: Run) -> None:
    """Of two records with one id, one would hide the other."""
    for test, count in Counter(test.id for test in run.result.tests).most_common(1):
        if count > 1:
            raise BadInput(f"{run.path} lists the test {test!r} {count} times.")
