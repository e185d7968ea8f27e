"""Commands that people paste into their shell: PowerShell on Windows, and a POSIX one elsewhere."""

import re
import shlex
import sys
from collections.abc import Iterable

# PowerShell would split -a.b and -a:b in two.
_PLAIN = re.compile(r"(?!-\w.*[.:])[\w+=:./\\-]+", re.ASCII)
# PowerShell takes curly quotes for straight ones.
_SINGLE_QUOTE = re.compile("['\u2018-\u201b]")
_ACTIVE_IN_DOUBLE_QUOTES = re.compile(r'["\u201c-\u201e$`%!\r\n]|\\$')


def quote(word: str) -> str:
    return powershell_quote(word) if sys.platform == "win32" else shlex.quote(word)


def powershell_quote(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    # Where double quotes will do, the command works in cmd.exe too.
    if not _ACTIVE_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    return "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word) + "'"


def join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))
