"""Gives tox one environment for each cell of the matrix.

tox loads this file before it installs anything, so it cannot import the package.
"""

import tomllib
from pathlib import Path

from tox.config.loader.memory import MemoryLoader
from tox.config.types import Command, EnvList
from tox.plugin import impl
from tox.report import HandledError

MATRIX = Path(__file__).with_name("matrices") / "transformers.toml"
RUN = ["python", "-m", "genai_compat.cli.session", "--transformers"]
CELLS = {
    f"transformers-{cell['transformers']}": cell
    for cell in tomllib.loads(MATRIX.read_text("utf-8-sig"), parse_float=str)["cells"]
}


@impl
def tox_extend_envs():
    return CELLS


@impl
def tox_add_core_config(core_conf, state):
    core = [name for name, cell in CELLS.items() if "edge" not in cell.get("tags", ())]
    core_conf.loaders.insert(0, MemoryLoader(env_list=EnvList(core[-1:])))
    for name, cell in CELLS.items():
        settings = MemoryLoader(
            description=f"compare GenAI with transformers {cell['transformers']}",
            labels=[*cell.get("tags", ()), *["core"] * (name in core)],
            commands=[Command([*RUN, cell["transformers"], *(state.conf.pos_args(None) or ())])],
        )
        state.conf.memory_seed_loaders[name].append(settings)


@impl
def tox_add_env_config(env_conf, state):
    # tox would take any name that is made of known parts, such as `transformers`.
    if env_conf.name not in CELLS and not env_conf.name.startswith("."):
        raise HandledError(f"{env_conf.name} is not a cell. `tox list` shows them.")
