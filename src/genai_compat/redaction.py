"""Keeps credentials out of whatever is printed or stored, and commands out of a log."""

import os
import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_URL_SECRET_PARAMETER = re.compile(
    r"(?i)([?&][\w-]*(?:token|key|signature|sig|password|credential)=)[^&\s'\"]+"
)
_HUB_TOKEN = re.compile(r"\bhf_[A-Za-z0-9]{20,}")
_SECRET_NAME = re.compile(r"(?:TOKEN|PASSWORD|SECRET|API_KEY)$")
# Shorter values, such as "1", would match ordinary text.
_SHORTEST_SECRET = 8
# All but the tab and the line feed, and the marks that turn the direction of writing.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub Actions obeys `::name::` after any indent and `##[name]` anywhere, and Azure `##vso[`.
_CI_COMMAND = re.compile(r"(?m)^[^\S\n]*:(?=:)|#(?=#(?:vso)?\[)")


def redact(text: str) -> str:
    return _without(_secrets(), text)


def redact_all(record: T) -> T:
    """A copy of a typed record, with each text in it redacted and fit for JSON."""
    secrets = _secrets()

    def cleaned(value: object) -> object:
        match value:
            case str():
                return _without(secrets, value).encode(errors="backslashreplace").decode()
            case dict():
                return {cleaned(key): cleaned(item) for key, item in value.items()}
            case list() | tuple():
                return [cleaned(item) for item in value]
        return value

    # Bytes stay bytes: a mask inside their base64 would break it.
    plain = msgspec.to_builtins(record, builtin_types=[bytes])
    return msgspec.convert(cleaned(plain), type(record))


def loggable(text: str) -> str:
    """The lines without credentials, and without anything that a terminal or a CI would obey."""
    visible = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], redact(text).replace("\r\n", "\n"))
    return _CI_COMMAND.sub(r"\g<0> ", visible)


def _secrets() -> list[str]:
    named = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    return [value for value in named if len(value) >= _SHORTEST_SECRET]


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, "***")
    text = _URL_SECRET_PARAMETER.sub(r"\1***", _URL_CREDENTIALS.sub("***@", text))
    return _HUB_TOKEN.sub("***", text)
