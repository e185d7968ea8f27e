"""`genai-compat report`"""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genai_compat.cli.options import Every, MatrixFile, Tags
from genai_compat.cli.output import OutFile, console_for, deliver, refuse_overwriting
from genai_compat.matrix.declared import load_matrix, matrix_files
from genai_compat.matrix.selection import declared_targets
from genai_compat.report import annotations, html, markdown, terminal
from genai_compat.report.overview import overall_status, overview
from genai_compat.results.runs import Run, read_runs, require_some
from genai_compat.running.awaiting import against


class Format(StrEnum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"
    HTML = "html"
    ANNOTATIONS = "annotations"


def command(
    source: Annotated[Path, Argument(metavar="DIR", help="A folder of result files, or one file.")],
    form: Annotated[Format, Option("--format", case_sensitive=False)] = Format.TERMINAL,
    out: OutFile = None,
    every: Every = False,
    tags: Tags = None,
    matrix: MatrixFile = None,
) -> int:
    """Show results as grids, with failures grouped by cause.

    --all, --tag and --matrix say which cells are expected: one without a full result is missing.
    The exit status is that of the runs, or 3 where a cell is missing.
    """
    runs = read_runs(source)
    refuse_overwriting(out, *matrix_files(matrix), *(run.path for run in runs))
    if every or tags or matrix:
        targets = declared_targets(load_matrix(matrix), tags or (), every=every or not tags)
        runs = against(targets, runs)
    require_some(runs, source)
    deliver(_rendered(runs, form, out), out)
    return overall_status(runs)


def _rendered(runs: Sequence[Run], form: Format, out: Path | None) -> str:
    match form:
        case Format.TERMINAL:
            return terminal.render(overview(runs), console_for(out))
        case Format.MARKDOWN:
            return markdown.render(overview(runs))
        case Format.HTML:
            return html.render(overview(runs), runs)
        case Format.ANNOTATIONS:
            return annotations.render(runs)
