"""Reading people's files into typed records, and writing files that are whole or absent."""

import io
import json
import re
import shutil
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from genai_compat.errors import BadInput, suggestion

T = TypeVar("T")

MAX_INPUT_BYTES = 64 * 2**20
# The memory that tomllib takes for a.b.c grows with the square of the number of parts.
_LONG_DOTTED_KEY = re.compile(
    r"""(?:^|[{,])[ \t[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){1000}""",
    re.MULTILINE,
)


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        # A file that its owner keeps private stays so.
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_text(path: Path, limit: int = MAX_INPUT_BYTES) -> str:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes. More than `limit` bytes are refused."""
    try:
        # A pipe has no size to ask for, and may never end.
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise BadInput(f"{path} is larger than the limit of {limit / 2**20:g} MiB.")
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None


def read_toml(path: Path, shape: type[T]) -> T:
    text, too_deep = read_text(path), BadInput(f"{path} nests its lists or tables too deeply.")
    if _LONG_DOTTED_KEY.search(text):
        raise too_deep
    try:
        # A bare 5.10 stays the text "5.10": as a float it would be 5.1.
        table = tomllib.loads(text, parse_float=str)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise too_deep from None
    return validated(table, shape, path)


def validated(data: object, shape: type[T], origin: Path) -> T:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        unknown = re.search(r"unknown field `(.*?)`", str(error))
        hint = suggestion(unknown[1], _field_names(shape)) if unknown else ""
        raise BadInput(f"{origin}: {error}.{hint}") from None


def _field_names(shape: type[Any]) -> Iterator[str]:
    _, components = msgspec.json.schema_components([shape])
    for component in components.values():
        yield from component.get("properties", ())
