"""The inline metadata (PEP 723) that gives a script the cell's versions."""

import json
import textwrap
from collections.abc import Mapping
from pathlib import Path

from genai_compat.environments.uv import uv
from genai_compat.errors import CouldNotTest
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS, Spec, optimum_intel_pin

# These can change an answer. The others are those of the cell's date.
_PINNED = (TRANSFORMERS, OPTIMUM_INTEL, GENAI, "openvino", "openvino-tokenizers", "optimum", "nncf")
_PINNED_TOO = ("torch", "tokenizers", "numpy")
# The harness's own needs, and what torch brings for the platform at hand.
_UNNEEDED = ("pytest", "execnet", "msgspec", "rapidfuzz", "nvidia-", "cuda-", "triton", "genai-")
# Nothing requires these, but the libraries use them for some models.
_OPTIONAL = ("pillow", "protobuf", "sentencepiece", "torchvision")
_WIDTH = 98


def metadata(spec: Spec, packages: Mapping[str, str], scratch: Path) -> str:
    """The short form if uv can resolve it, and else a pin for every package."""
    if spec.date and not spec.ignore_caps:
        pins = _pins(
            {name: packages[name] for name in (*_PINNED, *_PINNED_TOO) if name in packages}
        )
        optional = [name for name in _OPTIONAL if name in packages]
        block = _block(spec, [*pins, *optional], f'tool.uv.exclude-newer = "{spec.date}T23:59:59Z"')
        if _resolves(block, scratch):
            return block
    pins = _pins({name: each for name, each in packages.items() if not name.startswith(_UNNEEDED)})
    forced = [f"tool.uv.override-dependencies = {json.dumps(pins)}"] * spec.ignore_caps
    return _block(spec, pins, *forced)


def _pins(packages: Mapping[str, str]) -> list[str]:
    return [
        optimum_intel_pin(version) if name == OPTIMUM_INTEL else f"{name}=={version.split('+')[0]}"
        for name, version in packages.items()
    ]


def _block(spec: Spec, dependencies: list[str], *settings: str) -> str:
    entries = [
        f'requires-python = "=={spec.python}.*"',
        f"dependencies = {json.dumps(dependencies)}",
    ]
    lines = [
        line
        for entry in (*entries, *settings)
        for line in textwrap.wrap(entry, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    ]
    return "".join(f"# {line}\n" for line in ("/// script", *lines, "///"))


def _resolves(block: str, scratch: Path) -> bool:
    """It does not where one of the cell's pins is newer than its date."""
    script = scratch / "metadata.py"
    script.write_text(block, encoding="utf-8")
    try:
        uv("export", f"--script={script}", scratch=scratch, failure="")
    except CouldNotTest:
        return False
    return True
