"""A document as GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile

from genai_compat.report.document import Document, Entry, Table, counted, printable
from genai_compat.report.squares import Square

# GitHub drops a step summary over 1 MiB without a word, and refuses an issue over 64 KiB.
SUMMARY_BYTES = 900_000
ISSUE_BYTES = 50_000
_MOST_ROWS = 100
# What no renderer takes for markup, a link, a mention or an emoji. All else goes in a code span.
_PLAIN = re.compile(r"(?:[^\W_]|[ ,;'()/=+–→…-]|(?<!www)\.|:(?= ))*", re.IGNORECASE)


def render(document: Document, most_bytes: int = SUMMARY_BYTES) -> str:
    blocks = [f"# {document.title}", f"**{document.headline}**", document.legend]
    for table in document.tables:
        blocks += _table(table, most_bytes // len(document.tables))
    if document.commands:
        # An indented block has no fence that its content could close.
        blocks += ["## Next", "\n".join(f"    {printable(line)}" for line in document.commands)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: Table, most_bytes: int) -> Iterator[str]:
    lines = [_line(table.header), "|" + "---|" * len(table.header)]
    lines += map(_line, table.shown(_MOST_ROWS))
    sizes = accumulate(len(line.encode()) + 1 for line in lines)
    fitting = max(len(list(takewhile(lambda size: size <= most_bytes, sizes))), 2)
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
