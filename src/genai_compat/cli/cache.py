"""`genai-compat cache`"""

from typing import Annotated

from rich.filesize import decimal
from typer import Option

from genai_compat.environments import pruning
from genai_compat.environments.size_limit import (
    DEFAULT_LIMIT,
    LIMIT_VARIABLE,
    parse_size,
    size_limit,
)
from genai_compat.environments.survey import survey
from genai_compat.paths import cache_folder


def info() -> None:
    """Show where the cache is, and what it holds."""
    limit, found = size_limit(), survey()
    print(cache_folder())
    for kind in found.kinds:
        print(f"{kind:<13}{found.count(kind):>7}{decimal(found.size(kind)):>12}")
    total = decimal(found.size())
    print(f"{'total':<13}{found.count():>7}{total:>12} of at most {decimal(limit)}")


def prune(
    limit: Annotated[
        str | None,
        Option(
            "--limit",
            metavar="SIZE",
            help=f"Default: ${LIMIT_VARIABLE}, or {DEFAULT_LIMIT}.",
        ),
    ] = None,
    everything: Annotated[bool, Option("--all", help="The same as --limit 0.")] = False,
) -> None:
    """Remove the least recently used entries. What a running command uses is spared."""
    size = size_limit() if limit is None else parse_size(limit, "--limit")
    removed, _ = pruning.prune(0 if everything else size)
    print(f"Removed {len(removed)} entries.")


command = {"info": info, "prune": prune}
