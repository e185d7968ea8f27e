"""Naming, writing and reading result files."""

import hashlib
import re
from pathlib import Path

import msgspec

from genai_compat.errors import BadInput
from genai_compat.files import read_text, validated, write_atomically
from genai_compat.results.format import FORMAT, Result, Selection


def file_stem(result: Result) -> str:
    """Only a full run gets the cell's plain name, so nothing less can replace it."""
    name = result.cell if result.runtime is None else f"{result.cell}@{result.runtime}"
    stem = re.sub(r"[^\w.@+-]|^\.", "_", name)
    if result.selection == Selection(quick=True) and not result.overrides:
        stem += ".quick"
    elif result.selection != Selection() or result.overrides:
        scope = msgspec.json.encode([result.selection, result.overrides], order="sorted")
        stem += f".partial-{hashlib.sha256(scope).hexdigest()[:8]}"
    return stem if result.complete else f"{stem}.unfinished"


def save(result: Result, folder: Path) -> Path:
    path = folder / f"{file_stem(result)}.json"
    write_atomically(path, msgspec.json.format(msgspec.json.encode(result), indent=1))
    if result.complete:
        (folder / f"{path.stem}.unfinished.json").unlink(missing_ok=True)
    return path


def load(path: Path) -> Result:
    try:
        data = msgspec.json.decode(read_text(path))
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not a result file: {error}.") from None
    stated = data.get("format") if isinstance(data, dict) else None
    if isinstance(stated, int) and stated > FORMAT:
        raise BadInput(f"{path} has format {stated}; upgrade genai-compat to read it.")
    return validated(data, Result, path)
