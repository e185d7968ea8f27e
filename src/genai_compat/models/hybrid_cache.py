"""Before 4.53, transformers gives Gemma 2 its window only if the generation config asks."""

import json
import shutil
from pathlib import Path

from genai_compat.stages.workers.hf_adapter import release


def ask_for_hybrid_cache(output: str, folder: str) -> None:
    """As the real checkpoints do. Otherwise an answer would attend to the whole context."""
    shutil.copytree(folder, output, dirs_exist_ok=True)
    if release() < (4, 53):
        path = Path(output, "generation_config.json")
        settings = json.loads(path.read_bytes()) | {"cache_implementation": "hybrid"}
        path.write_text(json.dumps(settings), encoding="utf-8")
