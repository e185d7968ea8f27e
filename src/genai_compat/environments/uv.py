"""Calling uv."""

import re
import textwrap
from pathlib import Path

from uv import find_uv_bin

from genai_compat.environments.processes import capture
from genai_compat.environments.variables import isolated_variables
from genai_compat.errors import CouldNotTest
from genai_compat.matrix.releases import default_index
from genai_compat.matrix.spec import Sources, Spec
from genai_compat.redaction import redact

# Index, proxy, certificate and cache settings pass. These would change what a lock means.
_DROPPED = {
    "UV_CONSTRAINT",
    "UV_EXCLUDE",
    "UV_EXCLUDE_NEWER",
    "UV_FORK_STRATEGY",
    "UV_OVERRIDE",
    "UV_PRERELEASE",
    "UV_PYTHON",
    "UV_REQUIRE_HASHES",
    "UV_RESOLUTION",
    "UV_SYSTEM_PYTHON",
    "UV_VENV_SEED",
    "UV_WORKING_DIR",
}
TORCH_BACKEND = "UV_TORCH_BACKEND"
_PURE_PYTHON_WITHOUT_WHEELS = ("grapheme", "jstyleson")
_MAX_REASON_LINES = 12
# uv finds "no solution" as well where it was refused the packages, or was told to stay offline.
_UNREACHABLE = re.compile("not found in the package registry|network was disabled")


class Unresolvable(CouldNotTest):
    """The requirements contradict each other, or ask for something that is not published."""


def uv_variables() -> dict[str, str]:
    """Where uv and the user's package index are."""
    index = default_index()
    return {"UV": find_uv_bin()} | ({"UV_DEFAULT_INDEX": index} if index else {})


def uv(*arguments: str | Path, scratch: Path, failure: str) -> str:
    """Returns uv's output. An error's text is `failure`, then uv's reason."""
    variables = {
        name: value for name, value in isolated_variables().items() if name not in _DROPPED
    } | uv_variables()
    if arguments[:2] == ("pip", "compile"):
        # One lock serves every build of torch.
        variables.pop(TORCH_BACKEND, None)
    # --project keeps the [tool.uv] table of whatever folder we are in from applying.
    command = [find_uv_bin(), "--quiet", "--color=never", f"--project={scratch}", *arguments]
    done = capture(command, variables)
    if done.returncode == 0:
        return done.stdout
    lines = [line for line in done.stderr.splitlines() if line.strip()]
    reason = "\n".join(lines[-_MAX_REASON_LINES:]) or f"uv ended with status {done.returncode}."
    if unreachable := _UNREACHABLE.search(done.stderr):
        reason += (
            "\nCheck the package's name, the network, and the index's address and credentials."
        )
    kind = Unresolvable if "No solution found" in done.stderr and not unreachable else CouldNotTest
    raise kind(redact(f"{failure}:\n{textwrap.indent(reason, '  ')}"))


def wheel_options(spec: Spec) -> list[str]:
    """Wheels only. An ad hoc cell may also build the two packages that nncf needed before 2.18."""
    built = () if spec.lock_file else _PURE_PYTHON_WITHOUT_WHEELS
    return ["--only-binary=:all:", *(f"--no-binary={name}" for name in built)]


def source_options(sources: Sources) -> list[str]:
    options = [f"--index={index}" for index in sources.indexes]
    if options:
        # An index of nightly builds lacks the releases that the rest of a cell is locked to.
        options.append("--index-strategy=unsafe-first-match")
    return options + [f"--find-links={folder.as_uri()}" for folder in sources.folders]


def source_state(sources: Sources) -> list[object]:
    """Changes whenever a wheel in one of the folders is added or rebuilt."""
    wheels = sorted(wheel for folder in sources.folders for wheel in folder.glob("*.whl"))
    return [*sources.indexes, *((str(wheel), wheel.stat().st_mtime_ns) for wheel in wheels)]


def listing(folder: Path, name: str, lines: str) -> str:
    """Writes a file for one of uv's options, which split a plain path at its spaces."""
    (folder / name).write_text(lines, encoding="utf-8")
    return (folder / name).as_uri()
