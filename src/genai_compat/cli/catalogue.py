"""`genai-compat catalogue`"""

from typing import Annotated

from typer import Option

from genai_compat.errors import BadInput
from genai_compat.matrix.declared import load_matrix
from genai_compat.models import registry
from genai_compat.models.overrides import REASONS
from genai_compat.paths import PACKAGE
from genai_compat.running.cataloguing import faults, write_catalogue


def command(
    check: Annotated[
        bool, Option("--check", help="Change nothing, and use no network. Exit 2 if it has a gap.")
    ] = False,
) -> None:
    """Write a tiny recipe, or a reason, for each type that the cells' exporters register."""
    matrix = load_matrix(None)
    cells, path = [*matrix.cells, *matrix.exporters], registry.CATALOGUE
    if not check:
        if path.is_relative_to(PACKAGE):
            raise BadInput("The installed catalogue cannot be edited. Use a checkout.")
        write_catalogue(cells, path)
    catalogue = registry.read(path)
    if found := list(faults(catalogue, cells)):
        raise BadInput("\n".join(found))
    excused = sum(bool(entry.reason) or name in REASONS for name, entry in catalogue.types.items())
    print(f"{len(catalogue.types) - excused} types have a recipe, and {excused} a reason for none.")
