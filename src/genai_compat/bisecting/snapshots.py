"""Reads the packages of an environment from a lock, a freeze file, a result or a cell's name."""

import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from genai_compat.bisecting.freeze import Snapshot, parse_freeze
from genai_compat.environments.resolution import lock_of
from genai_compat.errors import BadInput, suggestion
from genai_compat.files import read_text
from genai_compat.matrix.cells import Matrix, cell_name
from genai_compat.results import storage
from genai_compat.versions import OPENVINO_TRIO


class Listing(Struct, frozen=True):
    """A list of packages, read once: it may come from a pipe, as in `--bad <(pip freeze)`."""

    origin: str
    text: str
    notes: tuple[str, ...] = ()

    @property
    def python(self) -> str | None:
        """A lock and a result say which Python they are for. A freeze file does not."""
        found = re.search(r"^# python: (\d+\.\d+)", self.text, re.MULTILINE)
        return found[1] if found else None

    def snapshot(self, python: str) -> Snapshot:
        found = parse_freeze(self.text, self.origin, python)
        if not (found.versions or found.links):
            raise BadInput(f"{self.origin} lists no packages.")
        return replace(found, notes=self.notes + found.notes)


def read_listing(typed: str, matrix: Matrix) -> Listing:
    if Path(typed).exists():
        text = read_text(Path(typed))
        return _of_result(Path(typed)) if text.lstrip().startswith("{") else Listing(typed, text)
    cells = {cell.name: cell for cell in (*matrix.cells, *matrix.exporters)}
    if cell := cells.get(typed.lower()) or cells.get(cell_name(typed)):
        return Listing(typed, lock_of(cell.spec))
    raise BadInput(f"{typed} is neither a file nor a declared cell.{suggestion(typed, cells)}")


def read_snapshot(typed: str, matrix: Matrix, python: str) -> Snapshot:
    return read_listing(typed, matrix).snapshot(python)


def _of_result(path: Path) -> Listing:
    result = storage.load(path)
    packages, notes = result.packages, []
    if result.runtime:
        packages |= {n: v for n, v in result.runtime_packages.items() if n in OPENVINO_TRIO}
        notes.append(f"{path} ran on a separate runtime, whose OpenVINO here also does the export.")
    pins = [f"{name}=={version}" for name, version in packages.items()]
    # Anyone may have written the file, and a line that is no pin could name code to build.
    for pin in pins:
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*==[\w.+!~:-]+(?<!\.whl)", pin):
            raise BadInput(f"{path}: {pin!r:.200} is not a package and its version.")
    return Listing(str(path), "\n".join([*pins, f"# python: {result.host.python}"]), tuple(notes))
