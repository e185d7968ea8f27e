"""Before 4.53, transformers gives Gemma 2 its window only if the generation config asks."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

from packaging.version import Version


def ask_for_hybrid_cache(output: str, folder: str) -> None:
    """As the real checkpoints do. Otherwise an answer would attend to the whole context."""
    shutil.copytree(folder, output, dirs_exist_ok=True)
    if Version(version("transformers")) < Version("4.53"):
        path = Path(output, "generation_config.json")
        settings = json.loads(path.read_bytes()) | {"cache_implementation": "hybrid"}
        path.write_text(json.dumps(settings), encoding="utf-8")
