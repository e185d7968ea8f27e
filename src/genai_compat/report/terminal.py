"""A document as text for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from genai_compat.report.document import Document, Entry, Layout, Table, counted, printable
from genai_compat.report.squares import Square, State

_MOST_ROWS = 50
# It keeps a file's text from the start of a line, where a CI log looks for commands.
_MARGIN = "│ "
_GAP = "  "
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
    room = console.width - len(_MARGIN)
    if table.layout is Layout.COLUMNS:
        console.print(_columns(table.header, rows))
    elif table.layout is Layout.GRID:
        _print_lines(_grid(table.header, rows, room), console)
    else:
        _print_lines(_prose(table.header, rows, room, console), console)
    if left_out := len(table.rows) - len(rows):
        console.print(Text(f"Not shown: {counted(left_out, 'more row')}."))
    console.print()


def _print_lines(lines: Iterable[Text], console: Console) -> None:
    for line in lines:
        console.print(Text(_MARGIN) + line, soft_wrap=True)


def _prose(
    header: Sequence[str], rows: Sequence[Sequence[Text]], room: int, console: Console
) -> Iterator[Text]:
    indent = min(max(row[0].cell_len for row in rows) + 2, room // 2)
    room -= indent
    for lead, summary, *rest in rows:
        named = zip(header[2:], rest, strict=True)
        facts = [Text.assemble((f"{name}: ", "dim"), text) for name, text in named if text]
        together = Text("  ").join(facts)
        parts = [summary, *([together] if together.cell_len <= room else facts)]
        lines = (line for part in parts for line in part.wrap(console, room, overflow="fold"))
        for number, line in enumerate(lines):
            yield _padded(Text() if number else lead, indent) + line


def _padded(text: Text, width: int) -> Text:
    return text + " " * (width - text.cell_len)


def _columns(header: Sequence[str], rows: Sequence[Sequence[Text]]) -> RichTable:
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    columns = (Column(_text(header[index]), overflow="fold") for index in used)
    listing = RichTable(*columns, box=box.SQUARE)
    for row in rows:
        listing.add_row(*(row[index] for index in used))
    return listing


def _grid(header: Sequence[str], rows: Sequence[Sequence[Text]], width: int) -> Iterator[Text]:
    """Laid out here because rich's tables take seconds for 10,000 squares, and cannot continue."""
    lines = [[_text(name) for name in header], *rows]
    widths = [max(text.cell_len for text in column) for column in zip(*lines, strict=True)]
    for page in _pages(widths, width, len(_GAP)):
        for line in lines:
            yield Text(_GAP).join(_padded(line[i], widths[i]) for i in [0, *page])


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
