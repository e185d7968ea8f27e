"""Where a rendered report goes."""

import io
import sys
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Option

from genai_compat.errors import BadInput
from genai_compat.files import write_atomically

OutFile = Annotated[
    Path | None,
    Option(
        "--out", metavar="FILE", dir_okay=False, readable=False, help="Default: standard output."
    ),
]

_FILE_WIDTH = 120


def console_for(out: Path | None) -> Console:
    if out is None:
        return Console()
    return Console(file=io.StringIO(), width=_FILE_WIDTH, color_system=None)


def refuse_overwriting(out: Path | None, *inputs: Path | None) -> None:
    """Refuses an `--out` that is one of the command's input files, under whatever name."""
    for source in filter(None, inputs):
        if out and out.is_file() and source.exists() and out.samefile(source):
            raise BadInput(f"--out would overwrite the input {source}. Name another file.")


def deliver(text: str, out: Path | None) -> None:
    if out is None:
        # As bytes: a pipe on Windows, or in the C locale, would refuse the grid's symbols.
        sys.stdout.buffer.write(text.encode())
    elif out.is_symlink() or (out.exists() and not out.is_file()):
        # A link, a pipe or a device stands for something else, and must stay what it is.
        out.write_bytes(text.encode())
    else:
        write_atomically(out, text)
