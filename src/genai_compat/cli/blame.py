"""`genai-compat blame`"""

import logging
from typing import Annotated

from typer import Option

from genai_compat.bisecting import answers
from genai_compat.bisecting.change_search import ChangeSearch
from genai_compat.bisecting.mixtures import Mixtures
from genai_compat.bisecting.snapshots import Listing, read_listing
from genai_compat.cli.options import CellOptions, MatrixFile
from genai_compat.cli.probe_options import RUNNING_PYTHON, ProbeOptions, command_lines
from genai_compat.errors import BadInput
from genai_compat.matrix.spec import HARNESS_REQUIREMENTS, Spec

log = logging.getLogger(__name__)


def command(
    good: Annotated[
        str,
        Option(
            "--good",
            metavar="FILE",
            help="What passes: `pip freeze` output, a lock, a result file or a cell's name.",
        ),
    ],
    bad: Annotated[str, Option("--bad", metavar="FILE", help="What fails, likewise.")],
    probe: ProbeOptions,
    matrix: MatrixFile = None,
    python: Annotated[
        str | None,
        Option("--python", metavar="V", help="Default: what the files say, or else this one."),
    ] = None,
    device: Annotated[str | None, Option("--device", metavar="NAME", help="Default: CPU.")] = None,
    ov_config: Annotated[
        str | None, Option("--ov-config", metavar="JSON", help="OpenVINO properties.")
    ] = None,
) -> None:
    """Find which of the packages that differ between two environments breaks a probe."""
    cell = CellOptions(matrix=matrix, python=python, device=device, ov_config=ov_config)
    choice = cell.choice_of_one()
    listings = [read_listing(typed, choice.matrix) for typed in (good, bad)]
    python = choice.python or _python_of(listings)
    before, after = (listing.snapshot(python) for listing in listings)
    needed = () if probe.shell_command else HARNESS_REQUIREMENTS
    base = Spec(name="mixture", python=python, requirements=needed)
    with probe.prober(cell, good, bad) as prober:
        mixtures = Mixtures(before, after, base, choice.matrix)
        for note in mixtures.notes:
            log.warning("%s", note)
        found = ChangeSearch(mixtures, prober).run()
    probe.answer(answers.blame_document(found, command_lines()), answers.blame_data(found))


def _python_of(listings: list[Listing]) -> str:
    stated = sorted({listing.python for listing in listings if listing.python})
    if len(stated) > 1:
        raise BadInput(f"The files are for Python {' and '.join(stated)}. Choose with --python.")
    return stated[0] if stated else RUNNING_PYTHON
