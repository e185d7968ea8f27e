"""A library's message, made fit to show."""

import re

from genai_compat.redaction import redact

_LONGEST_READ = 2000
# OpenVINO opens a message with the places that rethrew it; they move with each release.
_RETHROWN = re.compile(r"(?:Exception from|Check '.*' failed at) \S+:\d+:\s*")


def gist(message: str) -> str:
    """The first paragraph of a message, on one line."""
    # Redacted first: half of a credential would no longer be recognised.
    start = redact(message)[:_LONGEST_READ] if len(message) > _LONGEST_READ else message
    paragraph = _RETHROWN.sub("", start).strip().partition("\n\n")[0]
    return " ".join(paragraph.split())
