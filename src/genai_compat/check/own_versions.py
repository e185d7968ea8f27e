"""The versions in the user's own environment, read without changing it."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.utils import canonicalize_name

from genai_compat.bisecting.freeze import Link, Snapshot, parse_freeze
from genai_compat.bisecting.snapshots import read_snapshot
from genai_compat.environments.leases import lease
from genai_compat.environments.uv import uv
from genai_compat.errors import BadInput, CouldNotTest
from genai_compat.matrix.cells import Matrix
from genai_compat.redaction import redact


@dataclass(frozen=True)
class OwnVersions:
    releases: dict[str, str]
    builds: dict[str, str]
    """The packages that came from git, a checkout or a wheel, each as `--with` takes it."""

    def __contains__(self, name: str) -> bool:
        return name in self.releases or name in self.builds


def own_versions(env: Path, matrix: Matrix, names: Collection[str]) -> OwnVersions:
    """Those of the named packages. `env` is an interpreter, or the output of `pip freeze`."""
    if env.is_dir():
        raise BadInput(f"--env: {env} is a folder. Name its Python, such as {env / 'bin/python'}.")
    python = matrix.default.spec.python
    is_python = env.name.lower().startswith("python") and os.access(env, os.X_OK)
    snapshot = _frozen(env, python) if is_python else read_snapshot(str(env), matrix, python)
    for name in snapshot.irregular.keys() & names:
        raise BadInput(f"--env: no index has {name} {snapshot.irregular[name]}. Name a release.")
    links = {_name(link, env): link for link in snapshot.links}
    return OwnVersions(
        # A build such as 2.8.0+cpu is not on the usual index.
        {name: each.split("+")[0] for name, each in snapshot.versions.items() if name in names},
        {name: _build(name, link, env) for name, link in links.items() if name in names},
    )


def _frozen(interpreter: Path, python: str) -> Snapshot:
    failure = f"--env: {interpreter} does not run as a Python"
    with lease() as scratch:
        try:
            arguments = ("pip", "freeze", f"--python={interpreter.absolute()}")
            text = uv(*arguments, scratch=scratch, failure=failure)
        except CouldNotTest as error:
            raise BadInput(str(error)) from None
    return parse_freeze(text, str(interpreter), python)


def _name(link: Link, env: Path) -> str:
    """A line such as `-e ./transformers` names no package, so its last word has to."""
    last = _path(link, env).name.partition("@")[0].removesuffix(".git")
    return link.name or canonicalize_name(last.split("-")[0] if last.endswith(".whl") else last)


def _path(link: Link, env: Path) -> Path:
    location = link.location
    path = Path(url2pathname(urlsplit(location).path) if "://" in location else location)
    return (env.parent / path.expanduser()).absolute()


def _build(name: str, link: Link, env: Path) -> str:
    if link.location.startswith("git+"):
        return link.location
    is_local = link.location.startswith("file:") or "://" not in link.location
    if is_local and _path(link, env).exists():
        return str(_path(link, env))
    raise BadInput(
        f"--env: {name} comes from {redact(link.location)}, which is neither a git URL nor a path "
        f"on this machine. Give a freeze file with that build's path, or with {name}==VERSION."
    )
