"""A program that exports a model inside a cell, since only the cell knows the export's key.

It takes an `ExportOrder` as JSON, and prints the folders of the checkpoint and of the export.
"""

import json
import sys
from contextlib import closing

import msgspec

from genai_compat.models.recipe import Hub, Local, Recipe
from genai_compat.paths import cache_folder
from genai_compat.pipelines.folders import checkpoint_of, export_of
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.store import Store


class ExportOrder(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    pipeline: str
    pinned: Hub | None
    """None where `name` is a folder."""
    trust_remote_code: bool
    ignore_caps: bool


def main(order: ExportOrder) -> None:
    checkpoint = order.pinned or Local(order.name)
    recipe = Recipe(
        order.name, order.pipeline, checkpoint, trust_remote_code=order.trust_remote_code
    )
    artifacts = Artifacts(Store(cache_folder()), lambda _: None, ignore_caps=order.ignore_caps)
    with closing(artifacts):
        try:
            folders = [find(recipe, artifacts).fetch() for find in (checkpoint_of, export_of)]
        except StageFailure as failure:
            sys.exit(f"{failure.outcome} at {failure.stage}: {failure}")
    print(json.dumps(list(map(str, folders))))


if __name__ == "__main__":
    main(msgspec.json.decode(sys.argv[1], type=ExportOrder))
