"""Which folders in the cache are ours to remove. A name proves nothing, so each holds a mark."""

import logging
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

MARK = ".genai-compat"


def claim(folder: Path, name: str | None = None) -> None:
    """Marks a folder that we made. Give `name` for one that is about to be renamed."""
    (folder / MARK).write_bytes(_mark(name or folder.name))


def is_ours(folder: Path) -> bool:
    try:
        return not folder.is_symlink() and (folder / MARK).read_bytes() == _mark(folder.name)
    except OSError:
        return False


def remove(folder: Path) -> None:
    """Removes a folder of ours. The mark goes last, so that an interrupted removal can go on."""
    for child in set(folder.iterdir()) - {folder / MARK}:
        if child.is_dir() and not child.is_symlink():
            shutil.rmtree(child)
        else:
            child.unlink()
    shutil.rmtree(folder)


def make_way(path: Path) -> None:
    """Frees a path for a new entry. What is there and is not ours is moved aside."""
    if is_ours(path):
        remove(path)
    # A kill can leave a folder that is not marked yet, and so is empty.
    with suppress(OSError):
        path.rmdir()
    if path.is_symlink() or path.exists():
        kept = path.rename(path.with_name(f"{path.name}.kept-{uuid.uuid4().hex[:8]}"))
        log.warning("%s may not be genai-compat's own, so it was moved to %s.", path, kept.name)


def start_afresh(folder: Path) -> None:
    """Leaves a folder that holds nothing but our mark."""
    make_way(folder)
    folder.mkdir(parents=True)
    claim(folder)


def _mark(name: str) -> bytes:
    """It names the folder, so that a copy which someone keeps under another name is theirs."""
    return f"genai-compat made the folder {name}, and may remove it with all it holds.\n".encode()
