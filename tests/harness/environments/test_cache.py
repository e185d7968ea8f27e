"""The cache keeps to its limit, and nothing in it is removed unless it is provably ours."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from command_line import cli
from msgspec.structs import replace
from packaging.version import Version
from tiny_index import wheel
from tiny_world import PYTHON

from genai_compat.environments import pruning, survey
from genai_compat.environments.building import build
from genai_compat.environments.candidates import from_wheels
from genai_compat.environments.entries import entries, entry_at, total_size
from genai_compat.environments.leases import lease
from genai_compat.environments.pruning import keep_to_limit, prune
from genai_compat.matrix.releases import find_release
from genai_compat.matrix.spec import Spec
from genai_compat.ownership import MARK, start_afresh
from genai_compat.paths import cache_folder
from genai_compat.stages.store import MANIFEST, Store

WEIGHTS = bytes(2**20)
SHA = hashlib.sha256(WEIGHTS).hexdigest()
THEIRS = (
    f"artifacts/builds/app-{SHA[:40]}/app",
    f"artifacts/exports/{SHA[:24]}/model",
    f"artifacts/exports/{SHA[:24]}.lock",
    f"artifacts/exports/{SHA[:24]}.tmp/model",
    f"blobs/{SHA}",
    f"environments/prod-{SHA[:16]}/pyvenv.cfg",
    f"environments/prod-{SHA[:16]}/{MANIFEST}",
    f"environments/prod-{SHA[:16]}.lock",
    f"resolutions/{SHA[:16]}.txt",
    "releases/base-1.0.0.json",
    "runs/gate.lock",
    "runs/run-12345678/began",
    "runs/run-12345678/alive.lock",
    f"shared/{SHA}",
    f"wheels/{SHA[:16]}/app-1-py3-none-any.whl",
)


@pytest.fixture
def spec(index):
    index.publish("base", "1.0.0")
    return Spec(name="small", python=PYTHON, requirements=("base",))


def written(path, content=b"mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def artifact(key, used=1):
    folder = Store(cache_folder()).obtain(
        "exports", key, lambda draft: written(draft / "weights", WEIGHTS + key.encode())
    )
    os.utime(folder / MANIFEST, (used, used))
    return folder


def files():
    """All that the cache holds but for the gate's lock and the mark of the shared files."""
    found = (path for path in cache_folder().rglob("*") if path.is_file())
    return {path for path in found if "genai-compat" not in path.name}


def test_prune_spares_what_a_live_run_uses(spec):
    idle = build(replace(spec, name="idle"))
    os.utime(idle.python.parents[1] / MANIFEST, (0, 0))
    with lease():
        busy = build(spec)
        assert cli("cache", "prune", "--all").returncode == 0
        assert (busy.python.exists(), idle.python.exists()) == (True, False)
    prune(0)
    assert entries() == []


def test_prune_takes_what_killed_runs_left_then_the_least_recently_used(index):
    made = [artifact("a", 1), artifact("b", 2), Path(f"{artifact('b', 2)}.tmp")]
    made += [cache_folder() / "environments/half", cache_folder() / "runs/run-dead"]
    for folder in made[2:]:
        start_afresh(folder)
    prune(3 * 2**19)
    assert [folder for folder in made if folder.exists()] == [made[1]]
    assert [file.samefile(made[1] / "weights") for file in cache_folder().glob("shared/[!.]*")] == [
        True
    ]


def test_prune_removes_all_that_is_ours_and_nothing_that_only_looks_so(spec, tmp_path):
    theirs = {written(cache_folder() / name) for name in THEIRS}
    build(spec)
    from_wheels(wheel(tmp_path / "dist", "base", "2"), spec)
    find_release("base", Version("1.0.0"))
    artifact("")
    assert cli("cache", "prune", "--all").returncode == 0
    assert files() == theirs
    assert {path.read_bytes() for path in theirs} == {b"mine"}


def test_a_copy_of_an_entry_and_a_link_to_one_are_not_ours(spec, tmp_path):
    kept = []
    for folder in (artifact("a"), build(spec).python.parents[1]):
        kept.append(shutil.copytree(folder, folder.with_name(f"mine-{SHA[:16]}"), symlinks=True))
        kept.append(shutil.move(folder, tmp_path / folder.name))
        folder.symlink_to(kept[-1])
    prune(0)
    assert all((folder / MANIFEST).exists() for folder in kept)


def test_what_is_in_the_way_of_an_entry_is_moved_aside(spec):
    folders = [artifact("a"), build(spec).python.parents[1]]
    for folder in folders:
        shutil.rmtree(folder)
    (resolution,) = cache_folder().glob("resolutions/*.txt")
    for path in (resolution, *(Path(each, "notes") for each in (*folders, f"{folders[0]}.tmp"))):
        written(path)
    assert [artifact("a"), build(spec).python.parents[1]] == folders
    prune(0)
    assert [path.read_bytes() for path in files() if path.suffix != ".lock"] == [b"mine"] * 4


def test_what_the_first_release_left_is_pruned(spec):
    (build(spec).python.parents[1] / MARK).unlink()
    export = cache_folder() / "artifacts/exports" / SHA[:24]
    written(export / MANIFEST, json.dumps({"weights": str(len(WEIGHTS))}).encode())
    (cache_folder() / "blobs").mkdir()
    (cache_folder() / "blobs" / SHA).hardlink_to(written(export / "weights", WEIGHTS))
    for name in ("alive.lock", "began", "scratch/order.json"):
        written(cache_folder() / "runs/run-12345678" / name, b"")
    prune(0)
    assert files() == set()


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["bisect", "base", "--good=1.0.0", "--bad=2.0.0", "--command=python -c 'import base'"], 0),
        (["blame", "--good=good.txt", "--bad=bad.txt", "--command=exit 125"], 3),
    ],
    ids=["with an answer", "with none"],
)
def test_a_search_keeps_to_the_limit(index, spec, words, status):
    index.publish("base", "2.0.0", files={"base/__init__.py": "1 / 0"})
    written(Path("good.txt"), b"base==1.0.0")
    written(Path("bad.txt"), b"base==2.0.0")
    assert cli(*words, GENAI_COMPAT_CACHE_LIMIT="0").returncode == status
    assert entries() == []


def test_check_keeps_to_the_limit(index):
    old = artifact("a")
    cli("check", "./absent", GENAI_COMPAT_CACHE_LIMIT="1MB")
    assert not old.exists()


def test_run_prunes_all_but_what_it_used(locked):
    old = artifact("a")
    done = cli("run", "--install-only", f"--matrix={locked.path}", GENAI_COMPAT_CACHE_LIMIT="0")
    assert (Path(done.stdout.strip()).exists(), old.exists()) == (True, False)


def test_a_mistyped_limit_is_refused_before_anything_is_installed(locked):
    done = cli("run", "--install-only", f"--matrix={locked.path}", GENAI_COMPAT_CACHE_LIMIT="20")
    assert (done.returncode, entries()) == (2, [])
    assert done.stderr.count("not a size with a unit") == 1


def test_only_what_is_new_is_measured(spec, monkeypatch):
    build(spec)
    artifact("a")
    keep_to_limit()
    measured = []
    monkeypatch.setattr(pruning, "entries", None)
    monkeypatch.setattr(
        survey, "entry_at", lambda *where: measured.append(where[1]) or entry_at(*where)
    )
    new = artifact("b")
    keep_to_limit()
    keep_to_limit()
    assert measured == [new]


def test_the_survey_follows_each_change(spec):
    changes = [
        lambda: artifact("a"),
        lambda: build(spec),
        lambda: written(build(spec).site / "__pycache__/a.pyc"),
        lambda: artifact("b"),
        lambda: start_afresh(cache_folder() / "environments/half"),
        lambda: shutil.rmtree(artifact("a")),
        lambda: survey.record_path().write_bytes(b"damaged"),
        lambda: prune(0),
    ]
    for change in changes:
        change()
        found = survey.survey()
        assert (found.count(), found.size()) == (len(entries()), total_size(entries()))


def test_what_a_killed_run_left_goes_though_the_cache_fits(index):
    kept, half = artifact("a"), cache_folder() / "environments/half"
    keep_to_limit()
    start_afresh(half)
    assert cli("cache", "info").stdout.splitlines()[-1].split()[:3] == ["total", "2", "1.0"]
    keep_to_limit()
    assert (kept.exists(), half.exists()) == (True, False)
