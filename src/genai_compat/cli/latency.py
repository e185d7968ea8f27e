"""`genai-compat latency`"""

import json
from contextlib import ExitStack
from enum import StrEnum
from typing import Annotated

import msgspec
from rich.console import Console
from typer import Argument, Option

from genai_compat.cli.options import CellOptions
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, CouldNotTest, ExitStatus
from genai_compat.latency.contenders import Workload, contenders
from genai_compat.latency.noise import FEWEST_REPEATS
from genai_compat.latency.rounds import compete
from genai_compat.latency.table import table
from genai_compat.models.described import describe
from genai_compat.running.targets import find_targets
from genai_compat.stages.failure import StageFailure


class Library(StrEnum):
    PYTORCH = "pytorch"
    OPTIMUM = "optimum"
    GENAI = "genai"


class Decoding(StrEnum):
    GREEDY = "greedy"
    SAMPLING = "sampling"
    BEAMS = "beams"


def command(
    model: Annotated[str, Argument(metavar="MODEL", help="A Hub id or a checkpoint folder.")],
    cell: CellOptions,
    backends: Annotated[
        list[Library] | None, Option("--backend", help="Repeatable. Default: all three.")
    ] = None,
    search: Annotated[Decoding, Option(help="How tokens are chosen.")] = Decoding.GREEDY,
    tokens: Annotated[int, Option(min=2, max=4096, help="In each generation.")] = 16,
    repeats: Annotated[int, Option(min=FEWEST_REPEATS, max=1000, help="Timed rounds.")] = 15,
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Run the code that comes with the model.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
) -> int:
    """Time the first and the later tokens across backends and versions. Exits 1 on a slowdown."""
    described = describe(model, trust_remote_code=trust_remote_code)
    if described.is_exported:
        raise BadInput(f"{model} is an export. Name its checkpoint, which each cell exports anew.")
    if described.adapter or described.pipeline not in ("llm", "vlm", "whisper"):
        raise BadInput(f"{model} is an adapter or an encoder. Name a model that generates text.")
    workload = Workload(
        model=described,
        trust_remote_code=trust_remote_code,
        backends=backends or list(Library),
        search=search,
        tokens=tokens,
        device=(cell.device or "CPU").upper(),
        ov_config=json.loads(cell.ov_config or "{}"),
    )
    with lease() as scratch, ExitStack() as children:
        targets = find_targets(cell.choice())
        field = (one for each in targets for one in contenders(each, workload, scratch, children))
        try:
            rows = compete(list(field), repeats)
        except StageFailure as failure:
            raise CouldNotTest(f"{failure.outcome} at {failure.stage}: {failure}") from None
    if as_json:
        print(json.dumps(msgspec.to_builtins(rows), indent=1))
    else:
        Console().print(table(rows))
    is_slower = any(row.change and row.change.verdict == "slower" for row in rows)
    return ExitStatus.INCOMPATIBLE if is_slower else ExitStatus.OK
