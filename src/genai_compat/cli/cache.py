"""`genai-compat cache`"""

from typing import Annotated

from rich.filesize import decimal
from typer import Option

from genai_compat.environments import pruning
from genai_compat.environments.entries import entries, total_size
from genai_compat.environments.size_limit import (
    DEFAULT_LIMIT,
    LIMIT_VARIABLE,
    parse_size,
    size_limit,
)
from genai_compat.paths import cache_folder


def info() -> None:
    """Show where the cache is, and what it holds."""
    limit, found = size_limit(), entries()
    print(cache_folder())
    for kind in dict.fromkeys(entry.kind for entry in found):
        some = [entry for entry in found if entry.kind == kind]
        print(f"{kind:<13}{len(some):>7}{decimal(total_size(some)):>12}")
    total = decimal(total_size(found))
    print(f"{'total':<13}{len(found):>7}{total:>12} of at most {decimal(limit)}")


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
