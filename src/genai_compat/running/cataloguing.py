"""Writes and checks the catalogue of language architectures."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from packaging.version import Version

from genai_compat.files import write_atomically
from genai_compat.matrix.cells import Cell
from genai_compat.models.overrides import OVERRIDES, REASONS
from genai_compat.models.registry import Entry, Registry, Switch
from genai_compat.models.shrinking import SWITCHES, shrunk, still_large
from genai_compat.running.surveys import ConfigClass, Survey, survey

_SWITCH_NAMES = [name for trait, names in SWITCHES.items() for name in names if trait != "rope"]


def write_catalogue(cells: list[Cell], path: Path) -> None:
    write_atomically(path, _text(derived(survey(cells), _pairs(cells))))


def derived(found: Survey, cells: list[tuple[str, str]]) -> Registry:
    names = sorted(set().union(*found.exporters.values()))
    types = {name: _entry(name, found, cells) for name in names}
    return Registry(cells, list(found.exporters), types)


def faults(catalogue: Registry, cells: list[Cell]) -> Iterator[str]:
    """What keeps the catalogue from covering these cells. It needs no network."""
    for cell in sorted(set(_pairs(cells)) ^ set(catalogue.cells)):
        yield (
            "The matrix and the catalogue differ in the cell of transformers {} and optimum-intel "
            "{}. Run `genai-compat catalogue`.".format(*cell)
        )
    for name, entry in catalogue.types.items():
        unset = [field for field in entry.large if field not in OVERRIDES.get(name, {})]
        if not (entry.reason or name in REASONS) and (unset or not entry.config):
            yield (
                f"{name} has neither a recipe nor a reason. In models/overrides.py, give small "
                f"values to {', '.join(unset) or 'its sizes'}, or say why it has no recipe."
            )


def _pairs(cells: list[Cell]) -> list[tuple[str, str]]:
    pairs = {(cell.mix.transformers, cell.mix.optimum_intel) for cell in cells}
    return sorted(pairs, key=lambda pair: tuple(map(Version, pair)))


def _entry(name: str, found: Survey, cells: list[tuple[str, str]]) -> Entry:
    native = {release: types[name] for release, types in found.classes.items() if name in types}
    causal = {release: each for release, each in native.items() if each.is_causal}
    if not native:
        return Entry("it needs remote code, or a transformers that no cell has")
    if not causal:
        return Entry("it is a part of a larger model, and transformers cannot generate with it")
    releases, (first, *_), (*_, last) = list(found.classes), causal, causal
    later = releases[releases.index(last) + 1 :]
    # The oldest spelling of a default wins, since later releases go on reading it.
    defaults = {k: v for each in reversed(causal.values()) for k, v in each.defaults.items()}
    entry = Entry(
        since=_minor(first) if first != releases[0] else None,
        until=_minor(later[0]) if later else None,
        exporters={each: types[name] for each, types in found.exporters.items() if name in types},
        config={"model_type": causal[last].model_type, **dict(sorted(shrunk(defaults).items()))},
        large=sorted(still_large(defaults)),
        switches=_switches(causal),
    )
    if not _has_a_cell(entry, list(found.exporters), cells):
        return Entry("no cell has both the model and an exporter that takes its transformers")
    return entry


def _has_a_cell(entry: Entry, exporters: list[str], cells: list[tuple[str, str]]) -> bool:
    limits = Registry(cells, exporters, {"": entry}).limits("")
    versions = ({"transformers": cell[0], "optimum-intel": cell[1]} for cell in cells)
    return any(not any(limit.rules_out(each) for limit in limits) for each in versions)


def _switches(classes: dict[str, ConfigClass]) -> dict[str, Switch]:
    found: dict[str, Switch] = {}
    for place, (release, each) in enumerate(classes.items()):
        values = {name: each.defaults[name] for name in _SWITCH_NAMES if name in each.defaults}
        if each.scales_rope and each.defaults.keys() & {*SWITCHES["rope"]}:
            values["rope_scaling"] = None
        for name, value in values.items():
            found.setdefault(name, Switch(value, _minor(release) if place else None))
    return dict(sorted(found.items()))


def _minor(release: str) -> str:
    """A cell stands for every patch of its minor release."""
    return ".".join(release.split(".")[:2])


def _text(catalogue: Registry) -> str:
    """Each field of an entry has a line, so that a diff shows what a release changed."""

    def lines(table: dict[str, Any], indent: str, inner: Any = json.dumps) -> str:
        rows = (f"{indent}  {json.dumps(key)}: {inner(value)}" for key, value in table.items())
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"

    data = msgspec.to_builtins(catalogue)
    types = lines(data.pop("types"), "  ", lambda entry: lines(entry, "    "))
    top = {key: json.dumps(value) for key, value in data.items()} | {"types": types}
    return lines(top, "", str) + "\n"
