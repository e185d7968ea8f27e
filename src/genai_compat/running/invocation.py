"""How pytest is started in a cell: which folder, which paths, and how it finds this package."""

import glob
import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from genai_compat.errors import BadInput
from genai_compat.files import write_atomically
from genai_compat.matrix.cells import OwnTests
from genai_compat.paths import PACKAGE, PROJECT, cache_folder

# Putting the package's parent folder on the path would bring all of the host's site-packages.
_SHIM = """\
import sys
from importlib.util import module_from_spec, spec_from_file_location

spec = spec_from_file_location(__name__, {init!r})
sys.modules[__name__] = package = module_from_spec(spec)
spec.loader.exec_module(package)
"""
# pytest's options whose value may look like a path to tests, and is none.
_TAKE_TEXT = {"-k", "-m", "-o", "-p", "--deselect", "--ignore", "--ignore-glob"}
_TAKE_OUTPUT_PATH = {"--basetemp", "--junit-xml", "--junitxml", "--log-file"}


class Invocation(Struct, frozen=True, kw_only=True):
    folder: Path
    arguments: list[str]


def invocation(
    options: Sequence[str], arguments: Sequence[str], tests: OwnTests | None = None
) -> Invocation:
    """Runs where the tests' ids are paths: in the project, unless the tests are the user's."""
    pairs = list(zip(["", *arguments], arguments, strict=False))
    homes = [Path.cwd(), *([tests.folder] if tests else []), PROJECT]
    words = (word for before, word in pairs if _leaves_next_alone(before))
    folder = _root([path for word in words if (path := _found(word, homes))], tests)
    return Invocation(
        folder=folder,
        arguments=[
            # -P keeps a checkout in the working directory from shadowing an installed package.
            *("-P", "-m", "pytest", "-p", "genai_compat.plugin"),
            f"--config-file={PROJECT / 'pytest.ini'}",
            f"--rootdir={folder}",
            f"--confcutdir={folder}",
            f"--override-ini=cache_dir={_cache_of(folder)}",
            *([_as_whole_suite(tests)] if tests else []),
            *options,
            *(_relocated(before, word, folder, homes) for before, word in pairs),
        ],
    )


def require_tests(tests: OwnTests | None) -> None:
    """pytest would pass over a path that does not exist."""
    for path in (tests.folder / each for each in tests.paths) if tests else ():
        if not path.exists():
            raise BadInput(f"The matrix names the tests {path}, which do not exist.")


def write_shim(folder: Path) -> Path:
    """Returns a folder for PYTHONPATH from which only this package can be imported."""
    shim = folder / "shim" / "genai_compat.py"
    write_atomically(shim, _SHIM.format(init=str(PACKAGE / "__init__.py")))
    return shim.parent


def _cache_of(folder: Path) -> Path:
    """Where pytest remembers the last failures. An installed project may be read-only."""
    return (cache_folder() if folder.is_relative_to(PACKAGE) else folder) / ".pytest_cache"


def _leaves_next_alone(word: str) -> bool:
    return word not in _TAKE_TEXT | _TAKE_OUTPUT_PATH


def _tests_at(word: str, folder: Path) -> Path | None:
    """The file or folder that a pytest argument names, if it names one."""
    path = folder / word.partition("::")[0]
    try:
        is_path = word and not word.startswith("-") and (path.is_dir() or path.suffix == ".py")
        return path.resolve() if is_path and path.exists() else None
    except OSError:
        return None


def _found(word: str, homes: Sequence[Path]) -> Path | None:
    return next(filter(None, (_tests_at(word, home) for home in homes)), None)


def _root(named: Sequence[Path], tests: OwnTests | None) -> Path:
    own = [path for path in named if not path.is_relative_to(PROJECT.resolve() / "tests")]
    if tests and (own or not named) and all(path.is_relative_to(tests.folder) for path in own):
        return tests.folder
    return Path.cwd() if own else PROJECT


def _as_whole_suite(tests: OwnTests) -> str:
    paths = [tests.folder / path for path in tests.paths]
    return f"--override-ini=testpaths={shlex.join(glob.escape(str(path)) for path in paths)}"


def _relocated(before: str, word: str, folder: Path, homes: Sequence[Path]) -> str:
    """The argument, made to mean in `folder` what it meant where it was typed."""
    option, equals, value = word.partition("=")
    if equals and option in _TAKE_OUTPUT_PATH:
        return f"{option}={Path(value).absolute()}"
    if before in _TAKE_OUTPUT_PATH:
        return str(Path(word).absolute())
    path = _found(word, homes)
    if path is None or before in _TAKE_TEXT or path == _tests_at(word, folder):
        return word
    return str(path) + "".join(word.partition("::")[1:])
