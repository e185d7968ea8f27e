"""Matching test ids and messages with users' patterns, none of which can hang a run."""

import json
import subprocess
import sys
from collections.abc import Sequence
from functools import cache

from genai_compat.errors import CouldNotTest
from genai_compat.results.crashes import wordings

SECONDS = 2
"""How long one regular expression may take. A sound one needs microseconds."""

# `re` cannot be stopped from Python on every platform, so it runs in a process that ends itself.
_SEARCHER = f"""
import faulthandler, json, re, sys
patterns, texts = json.load(sys.stdin)
for pattern in patterns:
    faulthandler.dump_traceback_later({SECONDS}, exit=True)
    print(int(any(re.search(pattern, text) for text in texts)), flush=True)
"""
_slow: set[str] = set()


class TooSlow(Exception):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"`message` takes over {SECONDS} s to match. Remove nested repeats, such as `(a+)+`."
        )
        self.pattern = pattern


def matches_id(pattern: str, test_id: str) -> bool:
    """Test ids are full of brackets, so only the star is special."""
    if "*" not in pattern:
        return pattern == test_id
    first, *middle, last = pattern.split("*")
    start, end = len(first), len(test_id) - len(last)
    if start > end or not (test_id.startswith(first) and test_id.endswith(last)):
        return False
    for part in middle:
        if (found := test_id.find(part, start, end)) < 0:
            return False
        start = found + len(part)
    return True


@cache
def holds(message: str, pattern: str) -> bool:
    """Whether the message holds a match of the regular expression. Raises TooSlow."""
    if pattern in _slow:
        raise TooSlow(pattern)
    return search_each([pattern], wordings(message))[0]


def search_each(patterns: Sequence[str], texts: Sequence[str]) -> list[bool]:
    """For each regular expression, whether one of the texts holds a match. Raises TooSlow."""
    if not patterns:
        return []
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _SEARCHER],
        input=json.dumps([patterns, texts]).encode(),
        capture_output=True,
    )
    found = [word == b"1" for word in done.stdout.split()]
    if len(found) == len(patterns):
        return found
    if b"Timeout" not in done.stderr:
        raise CouldNotTest(f"Matching known issues ended with status {done.returncode}.")
    _slow.add(patterns[len(found)])
    raise TooSlow(patterns[len(found)])
