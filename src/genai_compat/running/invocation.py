"""How pytest is started in a cell: which folder, which paths, and how it finds this package."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from genai_compat.files import write_atomically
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


def invocation(options: Sequence[str], arguments: Sequence[str]) -> Invocation:
    """Runs in the project, where the suite's ids are paths, unless the tests are the user's."""
    pairs = list(zip(["", *arguments], arguments, strict=False))
    own = any(_is_own_test(word) for before, word in pairs if _leaves_next_alone(before))
    folder = Path.cwd() if own else PROJECT
    return Invocation(
        folder=folder,
        arguments=[
            # -P keeps a checkout in the working directory from shadowing an installed package.
            *("-P", "-m", "pytest", "-p", "genai_compat.plugin"),
            f"--config-file={PROJECT / 'pytest.ini'}",
            f"--rootdir={folder}",
            f"--confcutdir={folder}",
            f"--override-ini=cache_dir={_cache_of(folder)}",
            *options,
            *(_relocated(before, word, folder) for before, word in pairs),
        ],
    )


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


def _is_own_test(word: str) -> bool:
    path = _tests_at(word, Path.cwd())
    return path is not None and not path.is_relative_to(PROJECT.resolve() / "tests")


def _relocated(before: str, word: str, folder: Path) -> str:
    """The argument, made to mean in `folder` what it meant where it was typed."""
    option, equals, value = word.partition("=")
    if equals and option in _TAKE_OUTPUT_PATH:
        return f"{option}={Path(value).absolute()}"
    if before in _TAKE_OUTPUT_PATH:
        return str(Path(word).absolute())
    path = _tests_at(word, Path.cwd()) or _tests_at(word, PROJECT)
    if path is None or before in _TAKE_TEXT or path == _tests_at(word, folder):
        return word
    return str(path) + "".join(word.partition("::")[1:])
