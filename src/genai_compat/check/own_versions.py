"""The versions in the user's own environment, read without changing it."""

import os
from contextlib import closing
from pathlib import Path

from genai_compat.bisecting.snapshots import read_snapshot
from genai_compat.errors import BadInput
from genai_compat.matrix.cells import Matrix
from genai_compat.results.format import Stage
from genai_compat.stages.calls import call
from genai_compat.stages.child import Child
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.workers import installed

_TIMEOUT = 60


def own_versions(env: Path, matrix: Matrix) -> dict[str, str]:
    """`env` is an interpreter, or the output of `pip freeze`."""
    if env.is_dir():
        raise BadInput(f"--env: {env} is a folder. Name its Python, such as {env / 'bin/python'}.")
    if not (env.name.lower().startswith("python") and os.access(env, os.X_OK)):
        return _public(read_snapshot(str(env), matrix, matrix.default.spec.python).versions)
    with closing(Child(str(env.absolute()), {"PYTHONDONTWRITEBYTECODE": "1"})) as child:
        try:
            found = child.make(call(installed.versions), Stage.INSTALL, _TIMEOUT)
        except StageFailure as failure:
            raise BadInput(
                f"--env: {env} does not run as Python 3.10 or later: {failure}"
            ) from None
    return _public(found)


def _public(versions: dict[str, str]) -> dict[str, str]:
    """A build such as 2.8.0+cpu is not on the usual index."""
    return {name: version.split("+")[0] for name, version in versions.items()}
