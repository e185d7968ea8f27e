"""A digest of all that GenAI can read in a stored folder, by which two cells' exports are equal."""

import json
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from genai_compat.stages import fingerprints, store

STAMPS = (
    "transformers_version",
    "optimum_intel_version",
    "optimum_version",
    "pytorch_version",
    "_diffusers_version",
    "_name_or_path",
    "local_files_only",
)
"""Keys that say what wrote a file, or where that had read it."""

_CONFIGS = ("config.json", "model_index.json")
# As in `Constant_33182` and `mlp/aten::linear/MatMul_1`. The rest of a layer's name stays: LoRA
# finds its layers by it, and GenAI's graph passes do too.
_COUNTER = re.compile(r"((?:^|(?<=[/,]))[A-Z][A-Za-z0-9]*_|^)\d+(?=$|[.:,/])")
# A folded constant is named after whichever operation was folded last.
_FOLDED_OPERATION = re.compile(r"/(aten|prim)::.*")


@cache
def export_digest(folder: Path, unread: tuple[str, ...]) -> str:
    """`unread` are the stamps to set aside."""
    files = store.hashes(folder)
    for name in files:
        if name.endswith(".xml"):
            files[name] = _graph(folder / name, unread)
        elif name.endswith(_CONFIGS):
            files[name] = _config(folder / name, unread)
    return fingerprints.digest(files)


def _graph(path: Path, unread: Collection[str]) -> str:
    net = ElementTree.parse(path).getroot()
    net.set("name", re.sub(r"^Model\d+$", "", net.get("name", "")))
    for parent in net.findall("rt_info") + net.findall("rt_info//*"):
        parent[:] = [child for child in parent if child.tag not in unread]
    _drop_inner_tensor_names(net)
    _drop_counters(net)
    return ElementTree.tostring(net, encoding="unicode")


def _drop_inner_tensor_names(net: ElementTree.Element) -> None:
    """They are the traced Python's local variables. Only inputs and outputs are found by name."""
    layers = {layer.get("id"): layer for layer in net.findall("layers/layer")}
    outputs = {
        (edge.get("from-layer"), edge.get("from-port"))
        for edge in net.findall("edges/edge")
        if layers[edge.get("to-layer")].get("type") == "Result"
    }
    for number, layer in layers.items():
        for port in layer.findall("output/port"):
            if layer.get("type") != "Parameter" and (number, port.get("id")) not in outputs:
                port.attrib.pop("names", None)


def _drop_counters(net: ElementTree.Element) -> None:
    # These keep their order, since a name may tie two layers together.
    places: dict[str, int] = {}

    def renumbered(name: re.Match[str]) -> str:
        return f"{name[1]}#{places.setdefault(name[0], len(places))}"

    for element in net.iter():
        for key in sorted({"names", "output_names", "variable_id"} & element.attrib.keys()):
            element.set(key, _COUNTER.sub(renumbered, element.attrib[key]))
    for layer in net.iter("layer"):
        name = _COUNTER.sub(lambda found: found[1].removesuffix("_"), layer.get("name", ""))
        layer.set("name", _FOLDED_OPERATION.sub("", name) if layer.get("type") == "Const" else name)


def _config(path: Path, unread: Collection[str]) -> str:
    def without_stamps(table: dict[str, object]) -> dict[str, object]:
        return {key: value for key, value in table.items() if key not in unread}

    return json.dumps(json.loads(path.read_bytes(), object_hook=without_stamps))
