"""Digests of everything that can change a stored reference or export, and of nothing else."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import Distribution
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from genai_compat.results.format import Stage
from genai_compat.stages import serve
from genai_compat.stages.calls import Call, Folder
from genai_compat.stages.excerpts import captured, excerpt
from genai_compat.stages.store import MANIFEST
from genai_compat.stages.workers import installed

_HARNESS = ("genai-compat", "pytest", "pluggy", "iniconfig", "execnet", "msgspec", "rapidfuzz")
# Whatever is not known to be idle in a stage counts towards its key.
_IDLE = {
    Stage.REFERENCE: (*_HARNESS, "openvino", "optimum", "nncf"),
    Stage.EXPORT: (*_HARNESS, "openvino-genai"),
}
_RUNTIME = ("openvino", "numpy", "torch", "pillow")
# Lines of RECORD that depend on where and how a wheel was installed, not on what it holds.
_INCIDENTAL = re.compile(r"^\.\./|\.dist-info/|\.pyc,")
_CODE = (".py", ".so", ".pyd", ".dylib", ".dll")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=_identity).encode()).hexdigest()[:24]


def key(stage: Stage, call: Call[object]) -> str:
    """The name under which the result of the call is stored."""
    return digest([libraries(stage), call])


def _identity(value: object) -> object:
    if isinstance(value, Call):
        return [excerpt(value.function), captured(value.function), dict(value.arguments)]
    return value.identity if isinstance(value, Folder) else serve.encode(value)


@cache
def libraries(stage: Stage) -> str:
    return digest([item for item in _contents() if not item[0].startswith(_IDLE[stage])])


def own_runtime() -> str:
    """Equal for two cells whose own GenAI is the same, with all that a call to it may import."""
    return digest([sys.version, [item for item in _contents() if item[0].startswith(_RUNTIME)]])


def folder_state(folder: Path, suffixes: tuple[str, ...] = ("",)) -> str:
    """Changes whenever a file does, but for the store's manifest, which each use touches."""
    found = {folder, *folder.rglob("*")} - {folder / MANIFEST}
    files = sorted(path for path in found if path.name.endswith(suffixes) and path.is_file())
    return digest([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])


@cache
def _contents() -> list[tuple[str, str]]:
    distributions = installed.by_name()
    return [
        *((name, _content(found)) for name, found in distributions.items()),
        *_shadows(distributions),
    ]


def _content(distribution: Distribution) -> str:
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        return folder_state(Path(url2pathname(urlparse(origin["url"]).path)), _CODE)
    if record := distribution.read_text("RECORD"):
        lines = sorted(line for line in record.splitlines() if not _INCIDENTAL.search(line))
        return digest([lines, list(_edits(distribution, record))])
    # `setup.py develop` leaves no record of the files, which lie beside the metadata.
    packages = (distribution.read_text("top_level.txt") or "").split()
    places = (Path(str(distribution.locate_file(package))) for package in packages)
    return digest([distribution.version, [folder_state(place, _CODE) for place in places]])


def _edits(distribution: Distribution, record: str) -> Iterator[tuple[str, int]]:
    """The source files that were written after the installation, which writes RECORD last."""
    files = [line.partition(",")[0] for line in record.splitlines()]
    site = str(distribution.locate_file(""))
    installed_at = max(
        (_written(site, file) for file in files if file.endswith("/RECORD")), default=0
    )
    for file in files if installed_at else ():
        if file.endswith(".py") and (written := _written(site, file)) > installed_at:
            yield file, written


def _written(site: str, file: str) -> int:
    try:
        # Path objects would double the time, over some 20,000 files.
        return os.stat(f"{site}/{file}").st_mtime_ns  # noqa: PTH116
    except OSError:
        return 0


def _shadows(distributions: dict[str, Distribution]) -> Iterator[tuple[str, str]]:
    """What PYTHONPATH offers in place of an installed package, such as a checkout of it."""
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    offered = [path for entry in entries for path in sorted(Path(entry).absolute().glob("*"))]
    for path in offered:
        name = path.name.removesuffix(".py").replace("_", "-").lower()
        # optimum's checkouts share one package, which has no `__init__.py`.
        if name in distributions or name == "optimum" or (path / "__init__.py").exists():
            yield name, folder_state(path, _CODE)
