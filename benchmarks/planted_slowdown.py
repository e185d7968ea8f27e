"""Shows that `latency` finds a slowdown of a fifth, and none between two like processes.

The slowdown is real work: SmolLM2 with a fifth more weights, as eight more layers.

Usage: python benchmarks/planted_slowdown.py
"""

import json
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from genai_compat.cli.options import CellOptions
from genai_compat.environments.leases import lease
from genai_compat.latency.contenders import Workload, contenders
from genai_compat.latency.rounds import compete
from genai_compat.latency.table import table
from genai_compat.models.described import describe
from genai_compat.models.real import SMOLLM2
from genai_compat.running.targets import find_targets
from genai_compat.stages.hub import download

LAYERS = {"30 layers": 30, "30 layers again": 30, "38 layers": 38}
REPEATS = 15


def with_layers(count: int, scratch: Path) -> Path:
    """transformers fills the layers that the checkpoint lacks with random weights."""
    folder = scratch / f"smollm2-{count}"
    if not folder.exists():
        shutil.copytree(download(SMOLLM2.checkpoint), folder, copy_function=shutil.copyfile)
        config = json.loads((folder / "config.json").read_bytes())
        (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": count}))
    return folder


def main() -> None:
    (target,) = find_targets(CellOptions().choice())
    with lease() as scratch, ExitStack() as children:
        field = []
        for name, count in LAYERS.items():
            model = describe(str(with_layers(count, scratch)))
            workload = Workload(model=model, backends=["genai"], search="greedy", tokens=16)
            (contender,) = contenders(target, workload, scratch, children)
            field.append(replace(contender, versions=name))
        Console(width=100).print(table(compete(field, REPEATS)))


if __name__ == "__main__":
    main()
