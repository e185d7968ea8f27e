"""Lock files: a header that says what was asked for, then every version that it resolved to."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement

from genai_compat.errors import BadInput
from genai_compat.files import read_text
from genai_compat.matrix.cells import Matrix
from genai_compat.matrix.spec import Spec
from genai_compat.matrix.typed import parse_requirement

FIRST_LINE = (
    "# Written by genai-compat. Do not edit: change the matrix and run `genai-compat lock`."
)


def render(spec: Spec, pins: str) -> str:
    """The checksum lets a truncated or edited lock be found with no network."""
    header = [
        FIRST_LINE,
        f"# python: {spec.python}",
        f"# date: {spec.date or 'none'}",
        *(f"# requires: {requirement}" for requirement in spec.requirements),
        f"# checksum: {hashlib.sha256(pins.encode()).hexdigest()[:16]}",
    ]
    return "\n".join([*header, pins])


def pins_in(text: str) -> str:
    return "".join(f"{line}\n" for line in _lines(text) if not line.startswith("#"))


def requirements_in(text: str, place: str = "lock") -> list[Requirement]:
    return [parse_requirement(line, place) for line in pins_in(text).splitlines()]


def is_current(spec: Spec, path: Path) -> bool:
    if not path.exists():
        return False
    text = read_text(path)
    return _lines(text) == _lines(render(spec, pins_in(text)))


def read_lock(spec: Spec, path: Path) -> str:
    if not is_current(spec, path):
        raise BadInput(
            f"{_fault(path)} Run `genai-compat lock`, with `--matrix` for your own file."
        )
    text = render(spec, pins_in(read_text(path)))
    for requirement in requirements_in(text, str(path)):
        if requirement.url:
            raise BadInput(f"{path}: {requirement.name} is pinned to a URL, not to a release.")
    return text


def stale(matrix: Matrix) -> dict[Path, Spec]:
    files = {spec.lock_file: spec for spec in matrix.specs if spec.lock_file}
    return {path: spec for path, spec in files.items() if not is_current(spec, path)}


def unused(matrix: Matrix) -> list[Path]:
    """Locks that nothing declares any more. Other people's files in the folder do not count."""
    spare = set(matrix.locks.glob("*.txt")) - {spec.lock_file for spec in matrix.specs}
    return sorted(path for path in spare if FIRST_LINE.encode() in path.read_bytes())


def faults(matrix: Matrix) -> Iterator[str]:
    yield from map(_fault, stale(matrix))
    yield from (f"{path} belongs to no cell or runtime." for path in unused(matrix))


def _fault(path: Path) -> str:
    return f"{path} is {'stale or was edited' if path.exists() else 'missing'}."


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
