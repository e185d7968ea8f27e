"""The `genai-compat` command. Each subcommand is the function `command` in a module of its own."""

import sys

from genai_compat.cli.launch import Command, Pruning, launch

COMMANDS = {
    "run": Command("run", "Run the suite in declared or ad hoc cells.", Pruning.OLDER),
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
    launch(COMMANDS, sys.argv[1:])
