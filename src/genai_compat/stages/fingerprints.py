"""Digests of everything that can change a stored reference or export."""

import ast
import hashlib
import json
import re
from functools import cache
from importlib.metadata import Distribution
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from genai_compat.results.format import Stage
from genai_compat.stages.child import WORKERS, as_json
from genai_compat.stages.store import MANIFEST
from genai_compat.stages.workers import installed

# Whatever is not known to be idle in a stage counts towards its key.
_IDLE = {
    Stage.REFERENCE: ("openvino", "optimum", "nncf", "pytest", "genai-compat"),
    Stage.EXPORT: ("openvino-genai", "pytest", "genai-compat"),
}
# Lines of RECORD that depend on where and how a wheel was installed, not on what it holds.
_INCIDENTAL = re.compile(r"^\.\./|\.dist-info/|\.pyc,")


def digest(value: object) -> str:
    return hashlib.sha256(as_json(value).encode()).hexdigest()[:24]


@cache
def libraries(stage: Stage) -> str:
    return digest([item for item in _contents().items() if not item[0].startswith(_IDLE[stage])])


@cache
def code(function: str) -> str:
    """Of the syntax, so that a new comment costs nobody their exports."""
    return digest([ast.dump(ast.parse(text)) for text in sources(function.split(".")[0]).values()])


def sources(module: str) -> dict[str, str]:
    """The source of a worker module and of those that it imports, the imported ones first."""
    text = (WORKERS / f"{module}.py").read_text(encoding="utf-8")
    found: dict[str, str] = {}
    for imported in re.findall(r"^\s*from \.(\w+) import", text, re.MULTILINE):
        found |= sources(imported)
    return found | {module: text}


def folder_state(folder: Path, pattern: str = "*") -> str:
    """Changes whenever a file does, but for the store's manifest, which each use touches."""
    found = set(folder.rglob(pattern)) - {folder / MANIFEST}
    files = sorted(path for path in found if path.is_file())
    return digest([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])


@cache
def _contents() -> dict[str, str]:
    return {name: _content(found) for name, found in installed.by_name().items()}


def _content(distribution: Distribution) -> str:
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        return folder_state(Path(url2pathname(urlparse(origin["url"]).path)), "*.py")
    record = (distribution.read_text("RECORD") or distribution.version).splitlines()
    return digest(sorted(line for line in record if not _INCIDENTAL.search(line)))
