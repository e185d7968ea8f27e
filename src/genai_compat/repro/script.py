"""Writing recorded calls as a script that needs nothing of genai-compat."""

import base64
import json
import re
import textwrap
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pprint import pformat
from string import Template

from genai_compat.repro.excerpt import excerpt
from genai_compat.results.format import Record
from genai_compat.stages.child import as_json

_TEMPLATE = Template(Path(__file__).with_name("script.template").read_text(encoding="utf-8"))
_PARTS = {"reference": ("hf_",), "export": ("optimum_",), "genai": ("genai_", "openvino_graph")}
# The harness's own needs, and what torch brings for the platform at hand.
_UNNEEDED = ("pytest", "execnet", "msgspec", "rapidfuzz", "nvidia-", "cuda-", "triton", "genai-")
_STORED = re.compile(r"(.*[/\\]artifacts[/\\](checkpoint|export)s[/\\]\w+)(?:\.tmp)?")
_ON_THE_HUB = re.compile(r".*models--(.+)[/\\]snapshots[/\\](\w+)")


@dataclass(frozen=True)
class Call:
    function: str
    arguments: dict[str, object]


def script(
    record: Record,
    calls: Sequence[Call],
    packages: Mapping[str, str],
    runtime_packages: Mapping[str, str],
) -> str:
    folders = _Folders()
    parts = {
        part: _part([call for call in calls if call.function.startswith(prefixes)], folders)
        for part, prefixes in _PARTS.items()
    }
    failure = f"{record.id}\n{record.outcome}: {record.message}"
    dependencies = f"dependencies = {json.dumps(_pins(packages))}"
    elsewhere = _pins(runtime_packages) if runtime_packages != packages else []
    return _TEMPLATE.substitute(
        parts,
        dependencies=_commented(textwrap.fill(dependencies, 96, break_on_hyphens=False)),
        # Indented, a message cannot pass for the metadata block.
        failure=_commented(textwrap.indent(failure, "    ")),
        runtime=pformat(elsewhere),
        downloads=pformat(folders.downloads, compact=True),
    )


def _pins(packages: Mapping[str, str]) -> list[str]:
    needed = (name for name in packages if not name.startswith(_UNNEEDED))
    return [f"{name}=={packages[name].split('+')[0]}" for name in needed]


def _commented(text: str) -> str:
    lines = (line if line.isprintable() else ascii(line) for line in text.splitlines())
    return "\n".join(f"# {line}".rstrip() for line in lines)


class _Folders:
    """Gives each folder of this machine a name in the script's own working folder."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self.downloads: dict[str, tuple[str, str, list[str]]] = {}

    def portable(self, text: str) -> str:
        if stored := _STORED.match(text):
            name = self._names.setdefault(stored[1], f"{stored[2]}-{len(self._names) + 1}")
            return name + text[stored.end() :].replace("\\", "/")
        if hub := _ON_THE_HUB.fullmatch(text):
            name = hub[1].split("--")[-1]
            files = sorted(path.name for path in Path(text).iterdir() if path.is_file())
            self.downloads[name] = (hub[1].replace("--", "/"), hub[2], files)
            return name
        return text


class _Code(str):
    def __repr__(self) -> str:
        return str(self)


def _literal(value: object, folders: _Folders) -> object:
    match value:
        case {"array": str(data), "dtype": dtype, "shape": shape}:
            packed = base64.b64encode(zlib.compress(base64.b64decode(data))).decode()
            return _Code(f"array({dtype!r}, {shape}, {packed!r})")
        case dict():
            return {key: _literal(item, folders) for key, item in value.items()}
        case list():
            return [_literal(item, folders) for item in value]
        case str():
            return folders.portable(value)
    return value


def _part(calls: Sequence[Call], folders: _Folders) -> str:
    lines = []
    for call in calls:
        arguments = _literal(json.loads(as_json(call.arguments)), folders)
        literal = pformat(arguments, width=92, compact=True, sort_dicts=False)
        lines.append(f"call({call.function.split('.')[1]}, {literal})")
    code = [excerpt(call.function for call in calls), *lines] if calls else ["pass"]
    return textwrap.indent("\n\n".join(code), "    ")
