"""Stored artifacts are whole or absent, and their keys follow what made them."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from genai_compat.ownership import MARK
from genai_compat.stages import fingerprints, store
from genai_compat.stages.failure import names_machine_trouble
from genai_compat.stages.store import MANIFEST, Store

OURS = (MANIFEST, MARK)
FILES = {"answer.json": b"[1]", "weights.bin": b"w" * 2**21}
MAKER = """
import os, resource, signal, sys, pathlib
from genai_compat.stages.store import Store
def make(folder):
    (folder / "answer.json").write_text("[")
    {}
Store(pathlib.Path(sys.argv[1])).obtain("exports", "key", make)
"""
LIMITED = (
    "resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); (folder / 'more').write_text('x' * 99)"
)


def make(folder):
    for name, content in FILES.items():
        (folder / name).write_bytes(content)


def never(_folder):
    pytest.fail("made again")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name not in OURS}


def python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_an_artifact_is_made_once_and_its_weights_are_shared(tmp_path):
    first, second = (Store(tmp_path).obtain("exports", key, make) for key in "ab")
    assert contents(Store(tmp_path).obtain("exports", "a", never)) == FILES
    assert (first / "weights.bin").samefile(second / "weights.bin")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("weights.bin", b"w" * 2**20),
        ("weights.bin", b""),
        ("weights.bin", b"x" * 2**21),
        ("answer.json", b"[2]"),
        *((MANIFEST, text) for text in (b"", b"{}", b"[1]", b"\xff")),
    ],
    ids=range(8),
)
def test_a_damaged_artifact_is_made_again(tmp_path, name, content):
    folder = Store(tmp_path).obtain("exports", "key", make)
    (folder / name).write_bytes(content)
    made = []
    Store(tmp_path).obtain("exports", "key", lambda draft: made.append(make(draft)))
    assert (len(made), contents(folder)) == (1, FILES)


def settle(folder):
    """As if the last check was long after the last write."""
    later = (folder / "weights.bin").stat().st_ctime + 60
    os.utime(folder / MANIFEST, (later, later))


@pytest.mark.skipif(sys.platform == "win32", reason="has no time of the last change")
def test_damage_that_keeps_size_and_time_is_found(tmp_path):
    weights = Store(tmp_path).obtain("exports", "key", make) / "weights.bin"
    settle(weights.parent)
    before = weights.stat()
    while weights.stat().st_ctime_ns == before.st_ctime_ns:
        weights.write_bytes(b"x" * before.st_size)
        os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert contents(Store(tmp_path).obtain("exports", "key", make)) == FILES


def test_weights_are_hashed_again_only_once_after_they_were_touched(tmp_path, monkeypatch):
    folder, hashed, sha256 = Store(tmp_path).obtain("exports", "key", make), [], store._sha256
    monkeypatch.setattr(store, "_sha256", lambda path: hashed.append(path.name) or sha256(path))
    os.utime(folder / "weights.bin", (0, 0))
    for _ in range(3):
        settle(folder)
        Store(tmp_path).obtain("exports", "key", never)
    assert hashed.count("weights.bin") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
@pytest.mark.parametrize("ending", ["signal.raise_signal(9)", LIMITED], ids=["killed", "full"])
def test_a_maker_that_fails_leaves_nothing_that_counts(tmp_path, ending):
    maker = python(MAKER.format(ending), tmp_path)
    assert maker.returncode == -9 or names_machine_trouble(maker.stderr)
    assert contents(Store(tmp_path).obtain("exports", "key", make)) == FILES


def test_of_two_makers_one_works(tmp_path):
    both_asked, made = threading.Barrier(2), []

    def obtain(_):
        both_asked.wait()
        return Store(tmp_path).obtain("exports", "key", lambda draft: made.append(make(draft)))

    with ThreadPoolExecutor(2) as pool:
        assert [contents(folder) for folder in pool.map(obtain, range(2))] == [FILES, FILES]
    assert len(made) == 1


def test_a_folders_state_follows_its_files(tmp_path):
    before = fingerprints.folder_state(tmp_path)
    make(tmp_path)
    assert fingerprints.folder_state(tmp_path) != before


def test_using_an_artifact_leaves_its_state(tmp_path):
    folder = Store(tmp_path).obtain("exports", "key", make)
    os.utime(folder / MANIFEST, (0, 0))
    before = fingerprints.folder_state(folder)
    assert fingerprints.folder_state(Store(tmp_path).obtain("exports", "key", never)) == before


def test_a_copy_of_another_artifact_is_made_once(tmp_path):
    stored = Store(tmp_path)
    base = stored.obtain("checkpoints", "base", make)
    stored.obtain("checkpoints", "copy", lambda to: shutil.copytree(base, to, dirs_exist_ok=True))
    assert contents(stored.obtain("checkpoints", "copy", never)) == FILES
