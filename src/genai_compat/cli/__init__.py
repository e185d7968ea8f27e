"""The `genai-compat` command. Each subcommand is the function `command` in a module of its own."""

import sys
from enum import Enum, auto
from typing import NamedTuple

from genai_compat.cli import interrupts


class Pruning(Enum):
    """What may go when a command ends with the cache over its limit."""

    NOTHING = auto()
    """For a command that does not fill the cache."""
    OLDER = auto()
    """What this command did not use, so that it can run again with no network."""
    ANYTHING = auto()


class Command(NamedTuple):
    module: str
    """In this package. Its `command` is a function, or a dictionary of them for a group."""
    summary: str
    pruning: Pruning = Pruning.ANYTHING
    feeds_pytest: bool = False
    """Whether an option that it does not know goes to pytest, with no `--` before it."""


COMMANDS = {
    "run": Command(
        "run", "Run the suite in declared or ad hoc cells.", Pruning.OLDER, feeds_pytest=True
    ),
    "check": Command("check", "Find out which versions work for your own model."),
    "known": Command(
        "known", "Show the known issues of some versions, and their remedies.", Pruning.NOTHING
    ),
    "record-answers": Command(
        "record_answers", "Record the wrong answers of known issues.", Pruning.OLDER
    ),
    "explore": Command("explore", "Search generated requests for faults that no test names."),
    "latency": Command("latency", "Time each token across backends and versions."),
    "list": Command("list_cells", "Show the declared cells.", Pruning.NOTHING),
    "lock": Command("lock", "Write or check the locks of the matrix.", Pruning.NOTHING),
    "catalogue": Command("catalogue", "Write or check the catalogue of language architectures."),
    "update": Command("update", "Add new releases to the matrix."),
    "cache": Command("cache", "Show the cache's size, or prune it.", Pruning.NOTHING),
    "repro": Command("repro", "Write a standalone script that shows a test's failure."),
    "bisect": Command("bisect", "Find the release that broke a probe, or that fixed it."),
    "blame": Command("blame", "Find which package change between two environments broke a probe."),
    "report": Command(
        "report", "Show results as grids, with failures grouped by cause.", Pruning.NOTHING
    ),
    "diff": Command("diff", "Show what changed between two sets of results.", Pruning.NOTHING),
}


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        interrupts.hold()
    # Imported here, since Ctrl-C must be held before the time that this takes.
    from genai_compat.cli.launch import launch

    launch(COMMANDS, sys.argv[1:])
