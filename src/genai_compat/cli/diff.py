"""`genai-compat diff`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genai_compat.cli.output import OutFile, console_for, deliver, refuse_overwriting
from genai_compat.report import markdown, terminal
from genai_compat.report.changes import changes
from genai_compat.results.diff import diff, diff_status
from genai_compat.results.runs import read_runs, require_some


class DiffFormat(StrEnum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"


def command(
    old: Annotated[Path, Argument(metavar="OLD", help="A folder of result files, or one file.")],
    new: Annotated[Path, Argument(metavar="NEW", help="Likewise.")],
    form: Annotated[DiffFormat, Option("--format", case_sensitive=False)] = DiffFormat.TERMINAL,
    out: OutFile = None,
) -> int:
    """Show what changed between two sets of results. Exit 1 on a regression."""
    before, after = (require_some(read_runs(source), source) for source in (old, new))
    refuse_overwriting(out, *(run.path for run in (*before, *after)))
    if new.is_file():
        # One file says nothing about the other cells of a folder.
        before = [run for run in before if run.slot == after[0].slot] or before
    diffs = diff(before, after)
    if form is DiffFormat.MARKDOWN:
        deliver(markdown.render(changes(diffs), markdown.ISSUE_BYTES), out)
    else:
        deliver(terminal.render(changes(diffs), console_for(out)), out)
    return diff_status(diffs)
