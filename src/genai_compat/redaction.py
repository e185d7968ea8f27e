"""Keeps credentials out of whatever is printed or stored."""

import os
import re

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_URL_SECRET_PARAMETER = re.compile(
    r"(?i)([?&][\w-]*(?:token|key|signature|sig|password|credential)=)[^&\s'\"]+"
)
_HUB_TOKEN = re.compile(r"\bhf_[A-Za-z0-9]{20,}")
_SECRET_NAME = re.compile(r"(?:TOKEN|PASSWORD|SECRET|API_KEY)$")
# Shorter values, such as "1", would match ordinary text.
_SHORTEST_SECRET = 8


def redact(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, "***")
    text = _URL_SECRET_PARAMETER.sub(r"\1***", _URL_CREDENTIALS.sub("***@", text))
    return _HUB_TOKEN.sub("***", text)
