"""Naming, writing and reading result files."""

import hashlib
import re
from pathlib import Path

import msgspec

from genai_compat.errors import BadInput
from genai_compat.files import read_text, validated, write_atomically
from genai_compat.paths import own_matrix_name
from genai_compat.results import junit
from genai_compat.results.format import FORMAT, Result, Selection, Stage

_MATRIX_OPTION = re.compile(r"'--matrix=([^']+)'|--matrix=(\S+)")


def file_stem(result: Result) -> str:
    """Only a full run gets the cell's plain name, so nothing less can replace it."""
    name = result.cell if result.runtime is None else f"{result.cell}@{result.runtime}"
    name = name if result.matrix is None else f"{result.matrix}.{name}"
    stem = re.sub(r"[^\w.@+-]|^\.", "_", name)
    if result.selection == Selection(quick=True) and not result.overrides:
        stem += ".quick"
    elif result.selection != Selection() or result.overrides:
        scope = msgspec.json.encode([result.selection, result.overrides], order="sorted")
        stem += f".partial-{hashlib.sha256(scope).hexdigest()[:8]}"
    return stem if result.complete else f"{stem}.unfinished"


def save(result: Result, folder: Path) -> Path:
    """Writes the result, with JUnit XML beside it, and removes what it makes obsolete."""
    path = folder / f"{file_stem(result)}.json"
    write_atomically(path, msgspec.json.format(msgspec.json.encode(result), indent=1))
    write_atomically(path.with_suffix(".xml"), junit.render(result, path.stem))
    if result.complete:
        discard(path.with_suffix(".unfinished.json"))
        for other in folder.glob("*.partial-*.unfinished.json"):
            if _is_false_start(other, result):
                discard(other)
    return path


def discard(path: Path) -> None:
    for suffix in (".json", ".xml", ".lock", ".runtime.lock"):
        path.with_suffix(suffix).unlink(missing_ok=True)


def _is_false_start(path: Path, finished: Result) -> bool:
    """Whether it is a run of that cell that reached no test, with options that may have been a
    slip. The corrected run has other options, so it would never take this one's name.
    """
    try:
        other = load(path)
    except BadInput:
        return False
    reached_none = all(test.stage is Stage.INSTALL for test in other.tests)
    has_options = bool(other.selection.filters or other.overrides)
    return other.slot == finished.slot and reached_none and has_options


def load(path: Path) -> Result:
    try:
        data = msgspec.json.decode(read_text(path))
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not a result file: {error}.") from None
    stated = data.get("format") if isinstance(data, dict) else None
    if isinstance(stated, int) and stated > FORMAT:
        raise BadInput(f"{path} has format {stated}; upgrade genai-compat to read it.")
    result = validated(data, Result, path)
    if "matrix" not in data and (own := _MATRIX_OPTION.search(result.rerun)):
        # In a result of 0.1.0, only the command says that the matrix was the user's.
        result.matrix = own_matrix_name(Path(own[1] or own[2]))
    return result
