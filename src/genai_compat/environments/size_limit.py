"""How large the cache may grow."""

import os
import re

from genai_compat.errors import BadInput

LIMIT_VARIABLE = "GENAI_COMPAT_CACHE_LIMIT"
DEFAULT_LIMIT = "40GB"
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def parse_size(typed: str, place: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([kmgt]?)(b?)", typed.strip().lower())
    # A bare 20 is far more likely to mean gigabytes than bytes, so it is not guessed at.
    if not match or not (match[2] or match[3] or float(match[1]) == 0):
        raise BadInput(f"{place}: {typed!r} is not a size with a unit, such as 20GB or 500MB.")
    return int(float(match[1]) * _UNITS[match[2]])


def size_limit() -> int:
    return parse_size(os.environ.get(LIMIT_VARIABLE) or DEFAULT_LIMIT, LIMIT_VARIABLE)
