"""A document as GitHub's Markdown."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from genai_compat.report.document import Document, Entry, Table, counted, printable
from genai_compat.report.squares import Square

# GitHub drops a step summary over 1 MiB without a word, and refuses an issue over 64 KiB.
SUMMARY_BYTES = 900_000
ISSUE_BYTES = 50_000
_MOST_ROWS = 500
# What no renderer takes for markup, a link, a mention or an emoji. All else goes in a code span.
_PLAIN = re.compile(r"(?:[^\W_]|[ ,;'()/=+–→…-]|(?<!www)\.|:(?= ))*", re.IGNORECASE)


def render(document: Document, most_bytes: int = SUMMARY_BYTES) -> str:
    blocks = [f"# {document.title}", f"**{document.headline}**", document.legend]
    tables = [(table, _lines(table)) for table in document.tables]
    share = _share([sum(map(_size, lines)) for _, lines in tables], most_bytes)
    for table, lines in tables:
        blocks += _table(table, lines, share)
    if document.commands:
        # An indented block has no fence that its content could close.
        blocks += ["## Next", "\n".join(f"    {printable(line)}" for line in document.commands)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _share(sizes: Sequence[int], room: int) -> int:
    """The most bytes for one table. What the small ones do not need goes to the large ones."""
    for done, size in enumerate(sorted(sizes)):
        if size > (equal := room // (len(sizes) - done)):
            return equal
        room -= size
    return max(sizes, default=0)


def _lines(table: Table) -> list[str]:
    rule = "|" + "---|" * len(table.header)
    return [_line(table.header), rule, *map(_line, table.shown(_MOST_ROWS))]


def _size(line: str) -> int:
    return len(line.encode()) + 1


def _table(table: Table, lines: Sequence[str], most_bytes: int) -> Iterator[str]:
    fitting = max(bisect_right(list(accumulate(map(_size, lines))), most_bytes), 2)
    yield from (f"## {table.title}", table.note, "\n".join(lines[:fitting]))
    if left_out := len(table.rows) - (fitting - 2):
        yield f"Not shown: {counted(left_out, 'more row')}."


def _line(entries: Iterable[Entry]) -> str:
    return f"| {' | '.join(map(_entry, entries))} |"


def _entry(entry: Entry) -> str:
    if isinstance(entry, Square):
        return str(entry)
    text = printable(entry)
    # A renderer folds two spaces into one outside a code span.
    if _PLAIN.fullmatch(text) and "  " not in text:
        return text
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return fence + padding + text.replace("|", r"\|") + padding + fence
