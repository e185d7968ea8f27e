"""Lends a new environment the bytecode that others have already written for the same files.

Importing torch and transformers takes three times as long without bytecode, and compiling all of
it for each cell costs more than it saves. Python still checks each file against its source.
"""

import os
from contextlib import suppress
from pathlib import Path


def borrow_bytecode(site: Path, lender: Path) -> None:
    for folder, subfolders, files in os.walk(lender):
        theirs = Path(folder)
        if theirs.name == "__pycache__":
            _link(theirs, site / theirs.relative_to(lender), files)
        elif not (site / theirs.relative_to(lender)).is_dir():
            subfolders.clear()


def _link(theirs: Path, ours: Path, files: list[str]) -> None:
    for file in files:
        source = file.partition(".")[0] + ".py"
        # The lender may be pruned meanwhile, or lie where no link can reach.
        with suppress(OSError):
            if "-pytest-" not in file and (ours.parent / source).samefile(theirs.parent / source):
                ours.mkdir(exist_ok=True)
                (ours / file).hardlink_to(theirs / file)
