"""What the files of the GenAI under test hold."""

from importlib.util import find_spec
from pathlib import Path

# A compiler may store a short text in pieces of this many bytes.
_PIECE = 16


def absent_words(words: list[str]) -> list[str]:
    """Those that none of GenAI's code holds, so that it cannot read a key of that name."""
    spec = find_spec("openvino_genai")
    folders = (spec and spec.submodule_search_locations) or []
    paths = [path for folder in folders for path in Path(folder).iterdir() if path.is_file()]
    if not any("genai" in path.name and path.stat().st_size > 2**22 for path in paths):
        # Its library is somewhere else, and might read anything.
        return []
    contents = [path.read_bytes() for path in paths]
    return [word for word in words if all(word.encode()[:_PIECE] not in each for each in contents)]
