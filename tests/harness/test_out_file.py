"""`--out FILE` replaces an ordinary file, and nothing else."""

import os
import shutil

import pytest
from command_line import cli
from sample_results import record, result, saved

from genai_compat.cli.output import deliver
from genai_compat.paths import MATRICES

pytestmark = pytest.mark.skipif(os.name == "nt", reason="POSIX links, pipes and modes")


@pytest.fixture
def stored(tmp_path):
    (run,) = saved(tmp_path / "results", result("5.5.0", record()))
    return run.path


@pytest.mark.parametrize("old", ["old", None], ids=["to a file", "dangling"])
def test_a_link_is_written_through(tmp_path, stored, old):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to(target)
    if old:
        target.write_text(old)
    cli("report", stored, "--out", link)
    assert link.is_symlink()
    assert "transformers-5.5.0" in target.read_text(encoding="utf-8")


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        deliver("report", pipe)
        assert (reader.read(), pipe.is_fifo()) == ("report", True)


def test_a_private_file_stays_private(tmp_path):
    (out := tmp_path / "out").touch(0o600)
    deliver("report", out)
    assert (out.read_text(), out.stat().st_mode & 0o777) == ("report", 0o600)


@pytest.mark.parametrize(
    "words",
    [
        "report {folder} --out {file}",
        "report {file} --out {link}",
        "report {folder} --matrix {matrix} --out {matrix}",
        "diff {folder} {copy} --out {file}",
        "diff {copy} {link} --out {file}",
        "repro {file} test --out {link}",
    ],
)
def test_an_input_is_refused_as_the_output(tmp_path, stored, words):
    (link := tmp_path / "link").symlink_to(stored)
    copy, matrix = (
        shutil.copy(each, tmp_path) for each in (stored, MATRICES / "transformers.toml")
    )
    paths = {"folder": stored.parent, "file": stored, "link": link, "copy": copy, "matrix": matrix}
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    done = cli(*(word.format(**paths) for word in words.split()))
    assert (done.returncode, "would overwrite the input" in done.stderr) == (2, True)
    assert {path: path.read_bytes() for path in before} == before
