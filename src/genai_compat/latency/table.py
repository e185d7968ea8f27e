"""Latencies for the terminal."""

from collections.abc import Sequence

from rich.bar import Bar
from rich.table import Table
from rich.text import Text

from genai_compat.latency.noise import Ratio, Spread
from genai_compat.latency.rounds import Latency

_HEADINGS = ("", "first ms", "later ms", "forward ms", "MiB", "later", "change")


def table(rows: Sequence[Latency]) -> Table:
    # The versions would not fit beside the figures in 80 columns.
    legend = [f"{number}: {row.versions}" for number, row in enumerate(rows, 1)]
    caption = Text("\n".join([*legend, "medians ± half the interquartile range"]))
    grid = Table(*_HEADINGS, box=None, pad_edge=False, caption=caption, caption_justify="left")
    slowest = max(row.later_token_ms.median for row in rows)
    for number, row in enumerate(rows, 1):
        grid.add_row(
            f"{number} {row.backend}",
            *map(_shown, (row.first_token_ms, row.later_token_ms, row.later_forward_ms)),
            str(row.peak_memory_mib),
            Bar(slowest, 0, row.later_token_ms.median, width=10),
            _judged(row.change),
        )
    return grid


def _shown(times: Spread) -> str:
    return f"{times.median:.1f} ±{(times.third_quartile - times.first_quartile) / 2:.1f}"


def _judged(change: Ratio | None) -> str:
    return f"{change.ratio - 1:+.0%} {change.verdict}" if change else ""
