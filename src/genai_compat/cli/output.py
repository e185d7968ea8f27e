"""Where a rendered report goes."""

import io
import sys
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from genai_compat.files import write_atomically

OutFile = Annotated[
    Path | None,
    Option("--out", metavar="FILE", dir_okay=False, help="Default: standard output."),
]

_FILE_WIDTH = 120


def console_for(out: Path | None) -> Console:
    if out is None:
        return Console()
    return Console(file=io.StringIO(), width=_FILE_WIDTH, color_system=None)


def deliver(text: str, out: Path | None) -> None:
    if out is None:
        # As bytes: a pipe on Windows, or in the C locale, would refuse the grid's symbols.
        sys.stdout.buffer.write(text.encode())
    else:
        write_atomically(out, text)
