"""Asks each cell's libraries which language architectures they have."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from packaging.version import Version

from genai_compat.environments.building import build
from genai_compat.environments.leases import lease
from genai_compat.environments.resolution import lock_of
from genai_compat.errors import CouldNotTest
from genai_compat.matrix.cells import Cell
from genai_compat.models.registry import Bounds
from genai_compat.paths import cache_folder
from genai_compat.results.format import Stage
from genai_compat.stages import fingerprints
from genai_compat.stages.calls import Call, call
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.store import Store
from genai_compat.stages.workers import registry_survey

log = logging.getLogger(__name__)

T = TypeVar("T")
_TIMEOUT = 600


class ConfigClass(Struct, frozen=True):
    """A model type in one release of transformers."""

    model_type: str
    defaults: dict[str, Any]
    scales_rope: bool
    """Whether its model takes the kinds of RoPE scaling that architectures share."""
    is_causal: bool


class Survey(Struct, frozen=True):
    """Both tables go by release, oldest first, and then by type."""

    exporters: dict[str, dict[str, Bounds]]
    classes: dict[str, dict[str, ConfigClass]]


def survey(cells: list[Cell]) -> Survey:
    """Each release is asked once, in one of the cells that have it."""
    cells = sorted(cells, key=lambda cell: Version(cell.mix.transformers))
    by_exporter = {cell.mix.optimum_intel: cell for cell in cells}
    by_transformers = {cell.mix.transformers: cell for cell in reversed(cells)}
    exporters = {
        release: _asked(by_exporter[release], call(registry_survey.registered), dict[str, Bounds])
        for release in sorted(by_exporter, key=Version)
    }
    question = call(registry_survey.config_classes, sorted(set().union(*exporters.values())))
    classes = {
        release: _asked(by_transformers[release], question, dict[str, ConfigClass])
        for release in sorted(by_transformers, key=Version)
    }
    return Survey(exporters, classes)


def _asked(cell: Cell, question: Call[Any], shape: type[T]) -> T:
    """The answer is stored under the cell's lock, so a second survey installs nothing."""

    def ask(folder: Path) -> None:
        log.info("Reading the libraries of %s", cell.name)
        with closing(build(cell.spec).child()) as child:
            answer = child.make(question, Stage.INSTALL, _TIMEOUT)
        (folder / "answer.json").write_bytes(msgspec.json.encode(answer))

    key = fingerprints.digest([lock_of(cell.spec), question])
    try:
        with lease():
            stored = Store(cache_folder()).obtain("answers", key, ask) / "answer.json"
            return msgspec.json.decode(stored.read_bytes(), type=shape)
    except StageFailure as failure:
        raise CouldNotTest(f"Cannot read the libraries of {cell.name}: {failure}") from None
