"""`genai-compat list`"""

import json
from typing import Annotated

from typer import Option

from genai_compat.cli.options import Every, MatrixFile, Tags
from genai_compat.errors import BadInput
from genai_compat.matrix.cells import Target
from genai_compat.matrix.declared import load_matrix
from genai_compat.matrix.selection import arguments_for, declared_targets

MAX_GITHUB_JOBS = 256


def command(
    every: Every = False,
    tags: Tags = None,
    matrix: MatrixFile = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
    github: Annotated[
        bool, Option("--github", help="Print a GitHub Actions matrix: one job for each cell.")
    ] = False,
) -> None:
    """Show the declared cells."""
    if as_json and github:
        raise BadInput("Give --json or --github, not both.")
    targets = declared_targets(load_matrix(matrix), tags or (), every=every or not tags)
    if github:
        print(github_matrix(targets))
    elif as_json:
        print(json.dumps([_described(target) for target in targets], indent=1))
    else:
        print(_table(targets))


def github_matrix(targets: list[Target]) -> str:
    if len(targets) > MAX_GITHUB_JOBS:
        raise BadInput(
            f"{len(targets)} cells are more than the {MAX_GITHUB_JOBS} jobs that GitHub runs "
            "from one matrix. Choose fewer with --tag."
        )
    jobs = [
        {"name": target.cell.name, "args": arguments_for(target.cell, target.runtimes)}
        for target in targets
    ]
    return json.dumps({"include": jobs}, separators=(",", ":"))


def _described(target: Target) -> dict[str, object]:
    mix = target.cell.mix
    return {
        "name": target.cell.name,
        "transformers": mix.transformers,
        "optimum_intel": mix.optimum_intel,
        "genai": mix.genai,
        "python": mix.python,
        "date": str(mix.date),
        "tags": sorted(target.cell.tags),
        "runtimes": [runtime.name if runtime else None for runtime in target.runtimes],
    }


def _table(targets: list[Target]) -> str:
    rows = [("cell", "optimum-intel", "GenAI", "Python", "as of", "tags")]
    for cell in (target.cell for target in targets):
        mix, tags = cell.mix, " ".join(sorted(cell.tags))
        rows.append((cell.name, mix.optimum_intel, mix.genai, mix.python, str(mix.date), tags))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    runtimes = {each.name: None for target in targets for each in target.runtimes if each}
    return "\n".join([*lines, "", f"runtimes: {' '.join(runtimes)}"] if runtimes else lines)
