"""Builds the environment of a spec, or finds it in the cache."""

import logging
import os
import platform
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec import Struct
from packaging.utils import canonicalize_name

from genai_compat import ownership
from genai_compat.environments import integrity
from genai_compat.environments.bytecode import borrow_bytecode
from genai_compat.environments.leases import key_of, lease
from genai_compat.environments.resolution import forced, lock_of
from genai_compat.environments.uv import (
    TORCH_BACKEND,
    listing,
    source_options,
    source_state,
    uv,
    wheel_options,
)
from genai_compat.environments.variables import isolated_variables, warn_of_ignored_builds
from genai_compat.errors import CouldNotTest
from genai_compat.files import write_atomically
from genai_compat.matrix import locks
from genai_compat.matrix.spec import Spec
from genai_compat.paths import cache_folder
from genai_compat.stages.child import Child
from genai_compat.stages.store import MANIFEST

log = logging.getLogger(__name__)

ENVIRONMENTS = "environments"
_LENDERS = 2


class Environment(Struct, frozen=True, kw_only=True):
    python: Path
    packages: dict[str, str]
    """The installed versions, by canonical name."""
    lock: str

    @property
    def site(self) -> Path:
        return _site(self.python.parents[1])

    def variables(self) -> dict[str, str]:
        """For a process that is to find this environment first on PATH, and no other."""
        variables = isolated_variables()
        path = os.pathsep.join([str(self.python.parent), variables.get("PATH", os.defpath)])
        return variables | {"PATH": path, "VIRTUAL_ENV": str(self.python.parents[1])}

    def child(self) -> Child:
        """A process of this environment's Python, to make calls in. Close it after use."""
        return Child(str(self.python), inherited=self.variables())


class _Manifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Written last, so a folder without one is an installation that was cut short."""

    packages: dict[str, str]
    fingerprint: str


def build(spec: Spec) -> Environment:
    """Hold a `lease()` from before this call for as long as the environment is in use."""
    warn_of_ignored_builds()
    lock = lock_of(spec)
    key = key_of(spec.python, lock, os.environ.get(TORCH_BACKEND), source_state(spec.sources))
    folder = cache_folder() / ENVIRONMENTS / folder_name(spec, key)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with lease() as scratch, FileLock(f"{folder}.lock"):
        # Our manifest, under the very name that this spec gets, proves an environment of 0.1.0.
        if _manifest(folder) and not (folder.is_symlink() or ownership.is_ours(folder)):
            ownership.claim(folder)
        manifest = _intact(folder) or _create(folder, spec, lock, scratch)
        (folder / MANIFEST).touch()
    return Environment(python=_python(folder), packages=manifest.packages, lock=lock)


def folder_name(spec: Spec, key: str) -> str:
    """A cell's name has up to 60 of the 260 characters that Windows allows a path."""
    return key if sys.platform == "win32" else f"{spec.name}-{key}"


def is_unmarked_environment(folder: Path) -> bool:
    """Whether 0.1.0 built it. The fingerprint holds its path, so a copy elsewhere is not ours."""
    manifest = None if folder.is_symlink() else _manifest(folder)
    if manifest is None or not _site(folder).is_dir():
        return False
    return integrity.fingerprint(_site(folder)) == manifest.fingerprint


def _python(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _site(folder: Path) -> Path:
    return next(folder.glob("lib/python*/site-packages"), folder / "Lib/site-packages")


def _manifest(folder: Path) -> _Manifest | None:
    try:
        return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=_Manifest)
    except (OSError, msgspec.DecodeError):
        return None


def _intact(folder: Path) -> _Manifest | None:
    manifest = _manifest(folder)
    if manifest is None:
        return None
    site = _site(folder)
    usable = _python(folder).exists() and site.is_dir()
    if usable and integrity.fingerprint(site) == manifest.fingerprint:
        return manifest
    log.warning("%s has changed since it was built, so it is built again.", folder)
    return None


def _create(folder: Path, spec: Spec, lock: str, scratch: Path) -> _Manifest:
    slow = " (the first download of torch takes minutes)" if "\ntorch==" in lock else ""
    log.info("Installing %s%s", spec.name, slow)
    ownership.start_afresh(folder)
    failure = (
        f"Cannot make an environment with Python {spec.python}. If that Python is missing, "
        f"put it on PATH or run `uv python install {spec.python}`"
    )
    options = ("--no-project", "--allow-existing", f"--python={spec.python}")
    uv("venv", *options, folder, scratch=scratch, failure=failure)
    _install(folder, spec, lock, scratch)
    site = _site(folder)
    if names := integrity.altered(site):
        log.warning(
            "uv's cache holds edited files, so these are downloaded again. "
            "To repair it, run: uv cache clean %s",
            " ".join(names),
        )
        again = [f"--reinstall-package={name}" for name in names]
        _install(folder, spec, lock, scratch, "--no-cache", *again)
    packages = integrity.installed(site)
    _refuse_unlocked(packages, lock, spec)
    for lender in _most_alike(folder, packages)[:_LENDERS]:
        borrow_bytecode(site, _site(lender))
    manifest = _Manifest(packages=packages, fingerprint=integrity.fingerprint(site))
    write_atomically(folder / MANIFEST, msgspec.json.encode(manifest))
    return manifest


def _install(folder: Path, spec: Spec, lock: str, scratch: Path, *options: str) -> None:
    # The lock only constrains. Installing it as it stands would bring CUDA to a CPU build of torch.
    uv(
        "pip",
        "install",
        f"--python={_python(folder)}",
        "--requirements=" + listing(scratch, "requirements.in", "\n".join(spec.requirements)),
        "--constraints=" + listing(scratch, "lock.txt", locks.pins_in(lock)),
        "--overrides=" + listing(scratch, "forced.in", "\n".join(forced(spec, lock))),
        "--exact",
        *wheel_options(spec),
        *source_options(spec.sources),
        *options,
        scratch=scratch,
        failure=f"Cannot install {spec.name}{platform_hint()}",
    )


def platform_hint() -> str:
    if (platform.system(), platform.machine()) != ("Darwin", "x86_64"):
        return ""
    return " (on macOS the libraries have wheels only for Apple silicon, with an arm64 Python)"


def _refuse_unlocked(packages: dict[str, str], lock: str, spec: Spec) -> None:
    locked = {
        name
        for pin in locks.requirements_in(lock)
        if (name := canonicalize_name(pin.name)) in packages
        and pin.specifier.contains(packages[name], prereleases=True)
    }
    if strays := [f"{name} {packages[name]}" for name in packages if name not in locked]:
        raise CouldNotTest(
            f"{spec.name} came with packages that its lock does not hold: {', '.join(strays)}. "
            f"Check uv's index settings and {TORCH_BACKEND}."
        )


def _most_alike(folder: Path, packages: dict[str, str]) -> list[Path]:
    def likeness() -> Iterator[tuple[int, Path]]:
        for other in folder.parent.iterdir():
            if manifest := _manifest(other):
                yield len(manifest.packages.items() & packages.items()), other

    return [other for _, other in sorted(likeness(), reverse=True)]
