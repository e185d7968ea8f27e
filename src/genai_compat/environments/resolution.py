"""From a spec to its lock."""

import logging
import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.version import Version

from genai_compat import ownership
from genai_compat.environments.leases import key_of, lease
from genai_compat.environments.uv import (
    Unresolvable,
    listing,
    source_options,
    source_state,
    uv,
    wheel_options,
)
from genai_compat.errors import BadInput
from genai_compat.files import read_text, write_atomically
from genai_compat.matrix import locks
from genai_compat.matrix.cells import Matrix
from genai_compat.matrix.releases import default_index, require_dates
from genai_compat.matrix.spec import TRANSFORMERS, Spec, is_pinned, merge, name_of
from genai_compat.paths import cache_folder

log = logging.getLogger(__name__)

RESOLUTIONS = "resolutions"
# optimum-intel caps these as well, at what the transformers that it knows can use.
_MOVE_WITH_TRANSFORMERS = {"huggingface-hub", "safetensors", "tokenizers"}
_TOO_NEW = re.compile(r"`([\w.-]+)` was filtered by `exclude-newer`")


def lock_of(spec: Spec) -> str:
    """The committed lock, or else a resolution, which is kept so that a rerun needs no network."""
    if spec.lock_file:
        return locks.read_lock(spec, spec.lock_file)
    preferred = _preferred(spec)
    key = key_of(
        spec.python,
        spec.date,
        spec.requirements,
        spec.ignore_caps,
        source_state(spec.sources),
        preferred,
    )
    path = cache_folder() / RESOLUTIONS / f"{key}.txt"
    with lease():
        if path.exists() and not is_resolution(path):
            ownership.make_way(path)
        if not locks.is_current(spec, path):
            write_atomically(path, resolve(spec))
        path.touch()
        return read_text(path)


def is_resolution(path: Path) -> bool:
    """Whether a file in the cache is a lock that we wrote, under a name that we gave it."""
    is_named = bool(re.fullmatch(r"[0-9a-f]{16}\.txt", path.name))
    return is_named and path.is_file() and path.read_bytes().startswith(locks.FIRST_LINE.encode())


def resolve(spec: Spec) -> str:
    """A lock that serves Linux, Windows and macOS."""
    log.info("Resolving %s%s", spec.name, f" as of {spec.date}" if spec.date else "")
    own = tuple(line for line in spec.requirements if name_of(line) == TRANSFORMERS)
    alone = _compile(replace(spec, requirements=own), []) if spec.ignore_caps else ""
    try:
        return locks.render(spec, _compile(spec, forced(spec, alone)))
    except Unresolvable as error:
        # uv says the same of a release that is too new and of one that has no date.
        if default_index() and (passed_over := _TOO_NEW.search(str(error))):
            with suppress(BadInput):
                require_dates(passed_over[1])
        raise


def newest_fitting(requirement: Requirement, spec: Spec) -> str:
    """The version that the requirement gets on its own, from the spec's sources."""
    if exact := re.fullmatch(r"==([^=,*]+)", str(requirement.specifier)):
        return exact[1]
    alone = replace(spec, name=str(requirement), requirements=(str(requirement),))
    lock = _compile(replace(alone, date=None, near=None), [], "--no-deps", "--refresh")
    versions = [each.version for pin in locks.requirements_in(lock) for each in pin.specifier]
    if not versions:
        raise BadInput(f"The marker of {requirement} rules it out.")
    return min(versions, key=Version)


def write_locks(matrix: Matrix) -> None:
    for path, spec in locks.stale(matrix).items():
        write_atomically(path, resolve(spec))
    for path in locks.unused(matrix):
        path.unlink()


def _preferred(spec: Spec) -> str:
    return locks.pins_in(lock_of(spec.near)) if spec.near else ""


def _pins(spec: Spec) -> list[str]:
    return [line for line in spec.requirements if is_pinned(Requirement(line))]


def forced(spec: Spec, lock: str) -> list[str]:
    """What is installed whatever other packages declare: the pins, and what transformers needs."""
    if not spec.ignore_caps:
        return []
    needed = [
        str(pin) for pin in locks.requirements_in(lock) if pin.name in _MOVE_WITH_TRANSFORMERS
    ]
    return list(merge(needed, _pins(spec)))


def _compile(spec: Spec, overrides: list[str], *options: str) -> str:
    with lease() as scratch:
        # uv keeps the versions that it finds in its output file.
        output = scratch / "lock.txt"
        output.write_text(_preferred(spec), encoding="utf-8")
        uv(
            "pip",
            "compile",
            listing(scratch, "requirements.in", "\n".join(spec.requirements)),
            "--overrides=" + listing(scratch, "forced.in", "\n".join(overrides)),
            f"--output-file={output}",
            f"--python-version={spec.python}",
            "--universal",
            "--fork-strategy=fewest",
            *wheel_options(spec),
            "--no-header",
            "--no-annotate",
            *_date_options(spec),
            *source_options(spec.sources),
            *options,
            scratch=scratch,
            failure=f"Cannot resolve {spec.name}",
        )
        return locks.pins_in(read_text(output))


def _date_options(spec: Spec) -> list[str]:
    if spec.date is None:
        return []
    # A bare date would end at midnight in the local time zone.
    cutoff = f"--exclude-newer={spec.date}T23:59:59Z"
    return [cutoff, *(f"--exclude-newer-package={name_of(pin)}=false" for pin in _pins(spec))]
