"""`genai-compat lock`"""

from typing import Annotated

from typer import Option

from genai_compat.cli.options import MatrixFile
from genai_compat.environments.resolution import write_locks
from genai_compat.errors import BadInput
from genai_compat.matrix import locks
from genai_compat.matrix.declared import load_matrix


def command(
    check: Annotated[
        bool, Option("--check", help="Change nothing, and use no network. Exit 2 if one is stale.")
    ] = False,
    matrix: MatrixFile = None,
) -> None:
    """Write the locks that are missing or stale, and remove those that nothing uses."""
    declared = load_matrix(matrix)
    if not check:
        write_locks(declared)
    if faults := list(locks.faults(declared)):
        raise BadInput("\n".join([*faults, "Run `genai-compat lock` to set this right."]))
    print(f"{len(declared.specs)} locks are up to date.")
