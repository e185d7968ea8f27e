"""Imports point one way, and heavy libraries stay where they belong."""

import ast

import pytest

from genai_compat.paths import PACKAGE

BASE = {"errors", "files", "orphans", "ownership", "paths", "redaction", "telemetry", "versions"}
# What each package may import besides itself and the base.
HOST = {
    "results": set(),
    "known": {"models", "results"},
    "matrix": set(),
    "environments": {"matrix", "results", "stages"},
    "running": {"environments", "matrix", "results"},
    "report": {"results"},
    "bisecting": {"environments", "matrix", "report", "results", "running", "stages"},
    "check": {
        "known",
        "pipelines",
        "bisecting",
        "environments",
        "matrix",
        "models",
        "results",
        "running",
        "stages",
    },
    "latency": {
        "models",
        "pipelines",
        "check",
        "environments",
        "matrix",
        "results",
        "running",
        "stages",
    },
    "cli": {"bisecting", "check", "environments", "latency", "matrix", "models", "report"}
    | {"known", "results", "running", "stages"},
    "__main__": {"cli"},
    "__init__": set(),
    **{name: set() for name in sorted(BASE)},
}
CELL = {
    "samples": {"models"},
    "models": set(),
    "stages": {"models", "results"},
    "compare": {"results", "stages"},
    "pipelines": {"compare", "models", "results", "stages"},
    "subjects": {"pipelines"},
    "plugin": {"known", "compare", "models", "results", "stages", "pipelines"},
    "repro": {"plugin", "results", "stages"},
}
HEAVY = {"nncf", "optimum", "torch", "transformers"} | {
    f"openvino{part}" for part in ("", "_genai", "_tokenizers")
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = "." * node.level + (node.module or "")
            yield from (f"{start}.{alias.name}" for alias in node.names)


IMPORTS = [
    (path.relative_to(PACKAGE).with_suffix("").parts, name)
    for path in PACKAGE.rglob("*.py")
    for name in imports(path)
]
IN_WORKERS = [
    (module, name) for module, name in IMPORTS if "workers" in module or "calls" in module
]


def test_every_package_has_its_layer():
    assert {module[0] for module, _ in IMPORTS} <= {*HOST, *CELL}


@pytest.mark.parametrize(("package", "below"), (HOST | CELL).items(), ids=[*HOST, *CELL])
def test_imports_point_down(package, below):
    own = [name for module, name in IMPORTS if module[0] == package]
    allowed = {package, *below, *BASE}
    assert {name.split(".")[1] for name in own if name.startswith("genai_compat.")} <= allowed


def test_only_workers_import_heavy_libraries_or_by_relative_name():
    others = set(IMPORTS) - set(IN_WORKERS)
    assert not [(module, name) for module, name in others if name.split(".")[0] in {*HEAVY, ""}]


def test_the_host_needs_no_numpy():
    assert not [each for each in IMPORTS if each[0][0] in HOST and each[1].startswith("numpy")]
