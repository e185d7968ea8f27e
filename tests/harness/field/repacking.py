"""A real GenAI wheel with a fault planted in its Python code."""

import zipfile
from importlib.metadata import Distribution
from pathlib import Path

from command_line import cli


def repacked(folder, addition, release="2026.4.1.0"):
    """Writes the wheel into the folder. `addition` goes at the end of the package's __init__.py."""
    python = Path(cli("run", "--install-only", f"--runtime={release}").stdout.splitlines()[-1])
    (info,) = python.parents[1].glob("lib/*/site-packages/openvino_genai-*.dist-info")
    wheel = folder / f"openvino_genai-{release}-py3-none-any.whl"
    names = [str(file) for file in Distribution.at(info).files if file.hash]
    with zipfile.ZipFile(wheel, "w") as archive:
        for name in names:
            planted = addition.encode() if name == "openvino_genai/__init__.py" else b""
            archive.writestr(name, (info.parent / name).read_bytes() + planted)
        archive.writestr(f"{info.name}/RECORD", "".join(f"{name},,\n" for name in names))
    return wheel
