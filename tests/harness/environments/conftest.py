import signal
from contextlib import closing

import pytest
from tiny_index import Index
from tiny_world import point_at, publish_libraries, write_matrix

from genai_compat.environments.resolution import write_locks
from genai_compat.matrix.declared import load_matrix

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def index(tmp_path, monkeypatch):
    """An empty index and empty caches, with the test's folder as the working directory."""
    with closing(Index(tmp_path / "index")) as index:
        point_at(monkeypatch, index, tmp_path)
        monkeypatch.chdir(tmp_path)
        yield index


@pytest.fixture
def matrix(index, tmp_path):
    publish_libraries(index)
    return load_matrix(write_matrix(tmp_path))


@pytest.fixture
def locked(matrix):
    write_locks(matrix)
    return matrix


@pytest.fixture(scope="session")
def _runnable(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runnable")
    with closing(Index(folder / "index")) as index:
        real = (
            "pytest-xdist",
            "filelock",
            "msgspec",
            "numpy",
            "platformdirs",
            "psutil",
            "pillow",
            "rapidfuzz",
        )
        for name in real:
            index.publish_installed(name)
        publish_libraries(index)
        with pytest.MonkeyPatch.context() as patch:
            point_at(patch, index, folder)
            write_locks(load_matrix(write_matrix(folder)))
        yield index, folder


@pytest.fixture
def runnable(_runnable, tmp_path, monkeypatch):
    """The option for a matrix whose cells hold the real pytest. Tests share its environments."""
    index, folder = _runnable
    point_at(monkeypatch, index, folder)
    monkeypatch.chdir(tmp_path)
    return f"--matrix={folder / 'transformers.toml'}"
