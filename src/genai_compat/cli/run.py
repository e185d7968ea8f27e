"""`genai-compat run`"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Option

from genai_compat.cli import interrupts
from genai_compat.cli.options import CellOptions, PytestArguments
from genai_compat.environments.building import build
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, CompatError, ExitStatus, suggestion, worst
from genai_compat.matrix.adhoc import nearest_working
from genai_compat.matrix.cells import Target
from genai_compat.matrix.selection import Choice
from genai_compat.pipelines import SUITES
from genai_compat.redaction import loggable
from genai_compat.report.ending import ending, verdict_of
from genai_compat.results.format import AGREEING, BROKEN, Outcome
from genai_compat.results.runs import Run
from genai_compat.results.verdict import could_not_test, gaps
from genai_compat.running.scheduling import run_targets
from genai_compat.running.suite import Execution, RunPlan, mark_as_begun
from genai_compat.running.targets import find_targets

log = logging.getLogger(__name__)

GIT_GOOD, GIT_BAD, GIT_SKIP = 0, 1, 125


@dataclass(frozen=True, kw_only=True)
class SuiteOptions:
    pytest_arguments: PytestArguments = None
    suites: Annotated[
        list[str] | None,
        Option("--suite", metavar="NAME", help=f"{', '.join(SUITES)}. Repeatable."),
    ] = None
    quick: Annotated[bool, Option("--quick", help="Tiny models only; no download.")] = False
    out: Annotated[
        Path, Option("--out", metavar="DIR", file_okay=False, help="Where the results go.")
    ] = Path("results")
    known_issues: Annotated[
        Path | None,
        Option("--known-issues", metavar="FILE", exists=True, help="Your own known issues."),
    ] = None
    no_known_issues: Annotated[
        bool, Option("--no-known-issues", help="Let a known issue fail the run.")
    ] = False

    def settings(self, cell: CellOptions) -> RunPlan:
        suites = sorted({suite.strip().lower() for suite in self.suites or ()})
        for suite in set(suites).difference(SUITES):
            raise BadInput(
                f"--suite: {suite!r} is not one of {', '.join(SUITES)}.{suggestion(suite, SUITES)}"
            )
        return RunPlan(
            out=self.out,
            suites=tuple(suites),
            quick=self.quick,
            device=cell.device,
            ov_config=cell.ov_config,
            known_issues=self.known_issues,
            no_known_issues=self.no_known_issues,
            pytest_arguments=tuple(self.pytest_arguments or ()),
        )


def command(
    cell: CellOptions,
    suite: SuiteOptions,
    jobs: Annotated[
        int, Option("--jobs", "-j", metavar="N", min=1, help="Cells to run side by side.")
    ] = 1,
    install_only: Annotated[
        bool, Option("--install-only", help="Build the environments, and print their Pythons.")
    ] = False,
    git_bisect: Annotated[
        bool, Option("--git-bisect", help="Exit for `git bisect run`: 0 good, 1 bad, 125 skip.")
    ] = False,
) -> int:
    """Run the suite in declared or ad hoc cells. Other options, such as -k, go to pytest."""
    try:
        settings, choice = replace(suite.settings(cell), brief=True), cell.choice()
        with lease():
            targets = find_targets(choice)
            if not install_only:
                mark_as_begun(targets[0].cell, targets[0].runtimes[0], settings)
            interrupts.release()
            if install_only:
                return _install(targets)
            runs = _run(targets, settings, jobs, choice)
    except (CompatError, OSError) as error:
        if not git_bisect:
            raise
        log.error("error: %s", error)
        return GIT_SKIP
    _tell(runs)
    if git_bisect:
        return git_status(runs)
    return worst(run.status for run in runs)


def git_status(runs: Sequence[Execution]) -> int:
    """A commit is good only where something was seen to work, as it was in a `fixed` test."""
    tests = [test for run in runs if run.result for test in run.result.tests]
    if any(test.outcome in BROKEN and not could_not_test(test) for test in tests):
        return GIT_BAD
    whole = all(
        run.status in (ExitStatus.OK, ExitStatus.INCOMPATIBLE)
        and run.result
        and not gaps(run.result)
        for run in runs
    )
    worked = any(test.outcome in AGREEING | {Outcome.FIXED} for test in tests)
    return GIT_GOOD if whole and worked and not any(map(could_not_test, tests)) else GIT_SKIP


def _install(targets: Sequence[Target]) -> ExitStatus:
    parts = [part for target in targets for part in (target.cell, *target.runtimes) if part]
    for spec in dict.fromkeys(part.spec for part in parts):
        print(build(spec).python, flush=True)
    return ExitStatus.OK


def _run(
    targets: Sequence[Target], settings: RunPlan, jobs: int, choice: Choice
) -> list[Execution]:
    runs = []
    for run in run_targets(targets, settings, jobs):
        runs.append(run)
        if run.problem:
            log.error("error: %s", loggable(run.problem))
        if run.unresolvable and not run.cell.spec.lock_file:
            log.error("%s", nearest_working(choice.matrix, choice.wanted, run.cell.mix))
        if run.status is ExitStatus.BAD_USAGE:
            break  # Every other cell would refuse the same arguments.
    return runs


def _tell(executions: Sequence[Execution]) -> None:
    """Where pytest only answered a question or refused its arguments, it has said all."""
    told = [run for run in executions if run.result or run.status is ExitStatus.COULD_NOT_TEST]
    if told:
        runs = [Run(run.result, run.path) for run in told if run.result]
        verdicts = [verdict_of(run.name, run.status, run.result) for run in told]
        print(ending(runs, verdicts), flush=True)
