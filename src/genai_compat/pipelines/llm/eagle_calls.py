"""Exporting an EAGLE-3 draft."""

from typing import TYPE_CHECKING
from unittest import mock

from genai_compat.stages.workers.optimum_export import export

if TYPE_CHECKING:
    from transformers import dynamic_module_utils


def export_draft(output: str, folder: str, arguments: list[str]) -> None:
    """The exporter loads the draft's class from its own file of patches, as remote code.

    transformers then asks for each package named there, such as einops. The draft uses none.
    """
    own_files = dynamic_module_utils.get_relative_imports
    with mock.patch.object(dynamic_module_utils, "check_imports", own_files):
        export(output, folder, arguments, "default", ignore_caps=False)
