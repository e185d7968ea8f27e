"""`genai-compat record-answers`"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from genai_compat.cli.known import IssuesFile
from genai_compat.cli.options import CellOptions, PytestArguments
from genai_compat.cli.output import deliver
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, ExitStatus, worst
from genai_compat.known.answers import KnownAnswer, answers_path, load_answers, render
from genai_compat.known.issues import BUNDLED, KnownIssue, applicable, load
from genai_compat.known.judging import Excuses
from genai_compat.known.recording import (
    ONLY_EXACT,
    as_observed,
    installation_of,
    rewritten,
    run_name,
)
from genai_compat.results.format import Result
from genai_compat.results.runs import read_runs, require_some
from genai_compat.results.verdict import could_not_test, is_incompatibility
from genai_compat.running.scheduling import run_targets
from genai_compat.running.suite import RunPlan
from genai_compat.running.targets import find_targets

log = logging.getLogger(__name__)


def command(
    cell: CellOptions,
    pytest_arguments: PytestArguments = None,
    sources: Annotated[
        list[Path] | None,
        Option(
            "--from",
            metavar="RESULTS",
            exists=True,
            help="Read this result file or folder, and run nothing. Repeatable.",
        ),
    ] = None,
    known_issues: IssuesFile = None,
    jobs: Annotated[
        int, Option("--jobs", "-j", metavar="N", min=1, help="Cells to run side by side.")
    ] = 1,
) -> int:
    """Rewrite the exact wrong answers that known issues excuse."""
    if sources and (cell != CellOptions() or pytest_arguments):
        raise BadInput("--from reads results and runs nothing, so it takes no cell and no tests.")
    path = known_issues or BUNDLED
    issues = load(path)
    load_answers(path)  # A damaged file shows before any test runs.
    if sources:
        runs = [run for each in sources for run in require_some(read_runs(each), each)]
        results, status = [run.result for run in runs], ExitStatus.OK
    else:
        results, status = _run(cell, pytest_arguments or [], known_issues, jobs)
    old = load_answers(path)
    new = rewritten(old, issues, results)
    if new or answers_path(path).exists():
        deliver(render(new), answers_path(path))
    _summarise(old, new, answers_path(path))
    return worst([status, *(_what_remains(result, issues, new, path) for result in results)])


def _run(
    cell: CellOptions, arguments: list[str], known_issues: Path | None, jobs: int
) -> tuple[list[Result], ExitStatus]:
    results, status = [], ExitStatus.OK
    with lease() as scratch:
        plan = RunPlan(
            out=scratch / "results",
            device=cell.device,
            ov_config=cell.ov_config,
            known_issues=known_issues,
            pytest_arguments=(ONLY_EXACT, *arguments),
            brief=True,
        )
        for run in run_targets(find_targets(cell.choice()), plan, jobs):
            if run.status is ExitStatus.BAD_USAGE:
                raise BadInput("pytest refused its arguments, so no answer was recorded.")
            if run.problem:
                log.error("error: %s", run.problem)
                status = ExitStatus.COULD_NOT_TEST
            results += [run.result] if run.result else []
    return results, status


def _summarise(old: Sequence[KnownAnswer], new: Sequence[KnownAnswer], path: Path) -> None:
    before, after = ({(a.issues, a.test, a.answer) for a in each} for each in (old, new))
    for sign, changed in (("-", before - after), ("+", after - before)):
        for names, test, answer in sorted(changed, key=lambda each: each[:2]):
            place = "" if answer.position is None else f" at {answer.position}"
            print(f"{sign} {' + '.join(names)}: {test} ({answer.fault}{place})")
    print(f"{path}: {len(after)} answers, {len(after - before)} new, {len(before - after)} gone")


def _what_remains(
    result: Result, issues: Sequence[KnownIssue], answers: Sequence[KnownAnswer], path: Path
) -> ExitStatus:
    """Names what recording did not settle."""
    excuses = Excuses(applicable(issues, installation_of(result)), answers, path)
    if result.packages and not result.tests and not any(each.is_exact for each in excuses.issues):
        return ExitStatus.OK
    statuses = []
    for record in (excuses.judged(as_observed(record)) for record in result.tests):
        if could_not_test(record):
            log.error("%s: %s could not be tested.", run_name(result), record.id)
            statuses.append(ExitStatus.COULD_NOT_TEST)
        elif is_incompatibility(record):
            log.error("%s: %s is still `%s`.", run_name(result), record.id, record.outcome)
            statuses.append(ExitStatus.INCOMPATIBLE)
    if not result.complete:
        log.error("%s is unfinished, so some of its answers may be missing.", run_name(result))
        statuses.append(ExitStatus.COULD_NOT_TEST)
    return worst(statuses)
