"""`genai-compat update`"""

import datetime
from pathlib import Path
from typing import Annotated

from typer import Option

from genai_compat.cli.list_cells import github_matrix
from genai_compat.cli.options import MatrixFile, PytestArguments
from genai_compat.cli.output import deliver, refuse_overwriting
from genai_compat.errors import BadInput, CouldNotTest, ExitStatus, worst
from genai_compat.matrix.cells import Target
from genai_compat.matrix.declared import load_matrix, runtimes_file
from genai_compat.matrix.proposals import proposals
from genai_compat.paths import PACKAGE
from genai_compat.redaction import loggable
from genai_compat.running.suite import RunPlan
from genai_compat.running.trials import Decision, adopt, changed_cells


def command(
    pytest_arguments: PytestArguments = None,
    matrix: MatrixFile = None,
    cooling_off: Annotated[
        int,
        Option("--cooling-off", metavar="DAYS", min=0, max=3650, help="Pass over newer releases."),
    ] = 7,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would be tried.")] = False,
    out: Annotated[
        Path, Option("--out", metavar="DIR", file_okay=False, help="Where the trials' results go.")
    ] = Path("results/update"),
    deferred: Annotated[
        Path | None,
        Option(
            "--defer-trials",
            metavar="FILE",
            dir_okay=False,
            help="Make each edit that resolves, and write the cells to try as a GitHub matrix.",
        ),
    ] = None,
) -> ExitStatus:
    """Add new releases, with their architectures, where the cells that they change pass."""
    declared = load_matrix(matrix)
    if declared.path.is_relative_to(PACKAGE) and not dry_run:
        raise BadInput("The installed matrix cannot be edited. Use a checkout, or --matrix FILE.")
    day = datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(days=cooling_off)
    refuse_overwriting(deferred, declared.path, runtimes_file(declared.path))
    arguments = tuple(pytest_arguments or ())
    settings = None if deferred else RunPlan(out=out, pytest_arguments=arguments, brief=True)
    statuses = []
    for proposal in list(proposals(declared, day)):
        try:
            decision = Decision("new") if dry_run else adopt(proposal, declared.path, settings)
        except CouldNotTest as error:
            decision = Decision(f"could not be tested. {error}", error.status)
        statuses.append(decision.status)
        print(loggable(f"{proposal.title}: {decision.text}"), flush=True)
    if deferred:
        cells = changed_cells(declared, load_matrix(matrix))
        deliver(github_matrix([Target(cell=cell, runtimes=(None,)) for cell in cells]), deferred)
    if not statuses:
        print("The matrix is up to date.")
    return worst(statuses)
