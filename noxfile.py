# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "av",
#     "filelock",
#     "gguf>=0.17",
#     "huggingface-hub",
#     "hypothesis",
#     "jinja2",
#     "msgspec",
#     "nox>=2026.12.24",
#     "packaging>=26.1",
#     "pillow",
#     "platformdirs",
#     "psutil",
#     "pypi-simple",
#     "rich",
#     "tokenizers",
#     "tomlkit",
#     "typer",
#     "uv>=0.14",
# ]
# ///
"""Compare OpenVINO GenAI with Hugging Face. `genai-compat run` builds and keeps the cells."""

import os
import sys
from pathlib import Path

import nox

SOURCE = str(Path(__file__).absolute().with_name("src"))
sys.path.insert(0, SOURCE)

from genai_compat.errors import CompatError
from genai_compat.matrix.cells import GRID
from genai_compat.matrix.declared import load_matrix

try:
    MATRIX = load_matrix()
except CompatError as error:
    sys.exit(f"error: {error}")

FIELD = "tests/harness/field"
CELLS = [nox.param(cell.mix.transformers, tags=sorted(cell.tags - {GRID})) for cell in MATRIX.cells]
nox.options.sessions = [f"tests(transformers='{MATRIX.default.mix.transformers}')"]


def run(session: nox.Session, *arguments: str) -> None:
    command = [sys.executable, "-m", "genai_compat.cli.session"]
    # The caller's path stays on it only so that a GenAI build there can be warned of.
    path = os.pathsep.join(filter(None, [SOURCE, os.environ.get("PYTHONPATH")]))
    how = {"env": {"PYTHONPATH": path}, "external": True}
    # Under `nox --install-only`, `session.run` does nothing and returns None.
    if session.run(*command, *arguments, **how) is None:
        session.run_install(*command, "--install-only", *arguments, **how)


@nox.session(venv_backend="none", allow_parallel=True)
@nox.parametrize("transformers", CELLS)
def tests(session: nox.Session, transformers: str) -> None:
    """Compare GenAI with Hugging Face in one cell."""
    run(session, "--transformers", transformers, *session.posargs)


@nox.session(venv_backend="none", allow_parallel=True, tags=[GRID])
def runtimes(session: nox.Session) -> None:
    """Run each exporter's models on each GenAI release."""
    run(session, "--tag", GRID, *session.posargs)


@nox.session(venv_backend="none", allow_parallel=True)
def faults(session: nox.Session) -> None:
    """Plant faults, and check that the suite finds them."""
    run(session, *session.posargs, "tests/faults")


@nox.session(venv_backend="uv", reuse_venv=True)
def selftest(session: nox.Session) -> None:
    """Run the project's own checks."""
    session.install("--editable", ".", "--group", "dev")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")
    session.run("pytest", "-n", "auto", "tests/harness", f"--ignore={FIELD}")
    session.run("genai-compat", "lock", "--check")
    session.run("genai-compat", "catalogue", "--check")
    session.run("genai-compat", "run")
    session.run("genai-compat", "run", "--out", session.create_tmp(), "--", "tests/in_cell")
    session.run("pytest", FIELD, "-m", "not slow")


@nox.session(venv_backend="uv", reuse_venv=True)
def field(session: nox.Session) -> None:
    """Replay the faults that upstream shipped, and print how many the suite catches."""
    session.install("--editable", ".")
    session.run("python", "-m", "genai_compat.recall", *session.posargs)


@nox.session(venv_backend="uv", reuse_venv=True)
def commands(session: nox.Session) -> None:
    """Test the commands on real libraries, with the slow tests that `selftest` leaves out."""
    session.install("--editable", ".", "pytest")
    session.run("pytest", FIELD, *session.posargs)
