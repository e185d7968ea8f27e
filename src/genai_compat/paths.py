"""Where the cache, the matrices and the suite live."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent
# A wheel carries the project's files in `bundled`; a checkout has them two folders up.
PROJECT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
MATRICES = PROJECT / "matrices"


def own_matrix_name(path: Path) -> str | None:
    """What results call a matrix file. The bundled one has no name."""
    return None if path.resolve() == (MATRICES / "transformers.toml").resolve() else path.stem


def cache_folder() -> Path:
    # Windows allows a path 260 characters. These options spare it two folders, and only it.
    usual = user_cache_path("genai-compat", appauthor=False, opinion=False)
    chosen = os.environ.get("GENAI_COMPAT_CACHE") or usual
    return Path(chosen).expanduser().absolute()
