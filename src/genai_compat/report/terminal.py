"""A document as text for a terminal."""

import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from genai_compat.report.document import Document, Entry, Table, counted, printable
from genai_compat.report.squares import Square, State

_MOST_ROWS = 50
_STYLES = {
    State.AGREES: "green",
    State.LIMITED: "yellow",
    State.KNOWN: "bold yellow",
    State.FAILING: "bold red",
    State.UNTESTED: "bold magenta",
    State.MISSING: "bold magenta",
    State.PARTIAL: "cyan",
}


def render(document: Document, console: Console) -> str:
    """`console` gives the width, and whether there is colour."""
    with console.capture() as capture:
        for table in document.tables:
            _print_table(table, console)
        if document.commands:
            console.print(Text("Next", "bold"))
            for command in document.commands:
                console.print(Text(f"$ {printable(command)}"), soft_wrap=True)
            console.print()
        # The verdict comes last, where it stays on the screen.
        if document.legend:
            console.print(Text(document.legend, "dim"))
        console.print(Text(document.headline, "bold"))
    return capture.get()


def _print_table(table: Table, console: Console) -> None:
    console.print(Text.assemble((table.title, "bold"), (f"  {table.note}".rstrip(), "dim")))
    rows = [[_text(entry) for entry in row] for row in table.shown(_MOST_ROWS)]
    if table.is_grid:
        for line in _grid(table.header, rows, console.width):
            console.print(line, soft_wrap=True)
    else:
        console.print(_list(table.header, rows))
    if left_out := len(table.rows) - len(rows):
        console.print(Text(f"Not shown: {counted(left_out, 'more row')}."))
    console.print()


def _list(header: Sequence[str], rows: Sequence[Sequence[Text]]) -> RichTable:
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    columns = (Column(_text(header[index]), overflow="fold") for index in used)
    # The border keeps a file's text from the start of a line, where CI logs look for commands.
    listing = RichTable(*columns, box=box.SQUARE)
    for row in rows:
        listing.add_row(*(row[index] for index in used))
    return listing


def _grid(header: Sequence[str], rows: Sequence[Sequence[Text]], width: int) -> Iterator[Text]:
    """Laid out here because rich's tables take seconds for 10,000 squares, and cannot continue."""
    narrow = all(len(square) == 1 for row in rows for square in row[1:])
    lines = [*(_stacked(header) if narrow else [[_text(name) for name in header]]), *rows]
    widths = [max(text.cell_len for text in column) for column in zip(*lines, strict=True)]
    gap = " " if narrow else "  "
    for page in _pages(widths, width - 2, len(gap)):
        for line in lines:
            padded = (line[i] + " " * (widths[i] - line[i].cell_len) for i in [0, *page])
            yield Text("│ ") + Text(gap).join(padded)


def _stacked(header: Sequence[str]) -> list[list[Text]]:
    """4.57.6 on three lines, so that its column is two characters wide."""
    parts = [re.split(r"[. ]", name, maxsplit=3) for name in header]
    height = max(map(len, parts))
    return [[_text("".join(name[i : i + 1])) for name in parts] for i in range(height)]


def _pages(widths: Sequence[int], room: int, gap: int) -> list[list[int]]:
    """The columns after the first, in groups that fit beside it."""
    pages: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if pages[-1] and sum(widths[i] + gap for i in [0, *pages[-1]]) + widths[column] > room:
            pages.append([])
        pages[-1].append(column)
    return pages


def _text(entry: Entry) -> Text:
    if isinstance(entry, Square):
        return Text.assemble((str(entry), _STYLES.get(entry.state, "dim")))
    return Text(printable(entry))
