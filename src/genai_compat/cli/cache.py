"""`genai-compat cache`"""

from typing import Annotated

from rich.filesize import decimal
from typer import Option

from genai_compat.environments import cache
from genai_compat.paths import cache_folder


def info() -> None:
    """Show where the cache is, and what it holds."""
    limit, entries = cache.size_limit(), cache.entries()
    print(cache_folder())
    for kind in dict.fromkeys(entry.kind for entry in entries):
        some = [entry for entry in entries if entry.kind == kind]
        print(f"{kind:<13}{len(some):>7}{decimal(cache.total_size(some)):>12}")
    total = decimal(cache.total_size(entries))
    print(f"{'total':<13}{len(entries):>7}{total:>12} of at most {decimal(limit)}")


def prune(
    limit: Annotated[
        str | None,
        Option(
            "--limit",
            metavar="SIZE",
            help=f"Default: ${cache.LIMIT_VARIABLE}, or {cache.DEFAULT_LIMIT}.",
        ),
    ] = None,
    everything: Annotated[bool, Option("--all", help="The same as --limit 0.")] = False,
) -> None:
    """Remove the least recently used entries. What a running command uses is spared."""
    size = cache.size_limit() if limit is None else cache.parse_size(limit, "--limit")
    print(f"Removed {len(cache.prune(0 if everything else size))} entries.")


command = {"info": info, "prune": prune}
