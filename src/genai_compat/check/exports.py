"""What an exported folder says about itself."""

import re
from collections import Counter
from pathlib import Path

from genai_compat.matrix.spec import OPTIMUM_INTEL, TRANSFORMERS

_STAMP = re.compile(r'<(\w+)_version value="([\w.+]+)')
_STAMPED = {"optimum_intel": OPTIMUM_INTEL, "transformers": TRANSFORMERS, "Runtime": "openvino"}
_MATRIX = re.compile(r'element_type="(\w+)" shape="\d+,[\d, ]+" offset="\d+" size="(\d+)"')
# The coarsest first. An int4 export keeps some layers in int8.
_FORMATS = {"int4": ("u4", "i4", "nf4", "f4e2m1"), "int8": ("u8", "i8"), "fp16": ("f16", "bf16")}
# Masks and tables of these types are no weights.
_LEAST_SHARE = 0.05


def exporter_of(folder: Path) -> str:
    """From the stamps at the end of the largest graph."""
    stamps = dict(_STAMP.findall(_largest_graph(folder)))
    found = [f"{name} {stamps[stamp]}" for stamp, name in _STAMPED.items() if stamp in stamps]
    return ", ".join(found) or "a tool that left no version in it"


def weight_format(folder: Path) -> str:
    sizes: Counter[str] = Counter()
    for element, size in _MATRIX.findall(_largest_graph(folder)):
        sizes[element] += int(size)
    held = (
        name
        for name, elements in _FORMATS.items()
        if sum(sizes[element] for element in elements) > _LEAST_SHARE * sizes.total()
    )
    return next(held, "fp32")


def _largest_graph(folder: Path) -> str:
    # A diffusion model has its graphs in subfolders.
    graphs = [*folder.glob("openvino*model.xml")] or folder.glob("*/openvino_model.xml")
    graph = max(graphs, key=lambda path: path.stat().st_size)
    return graph.read_text(encoding="utf-8", errors="replace")
