"""`known` and `record-answers` on a matrix of stand-in libraries."""

import json
from pathlib import Path

from command_line import cli

TESTS = """
from genai_compat.compare import assert_equal
from genai_compat.results.format import Fault

def test_wrong(): assert_equal([1], [2], Fault.RUNTIME)
def test_uncovered(): open("ran", "w").close()
"""
ENTRY = """
[[issue]]
name = "wrong"
tests = ["*::test_wrong"]
exporter = ["transformers>=5.1.1"]
outcome = "mismatch"
reason = "r"
"""


def test_only_covered_tests_run_and_a_cell_out_of_range_is_no_error(runnable):
    Path("test_own.py").write_text(TESTS)
    Path("mine.toml").write_text(ENTRY)
    done = cli("record-answers", runnable, "--all", "--known-issues=mine.toml", "--", "test_own.py")
    assert done.returncode == 0, done.stdout + done.stderr
    stored = json.loads(Path("mine.answers.json").read_text())
    assert (stored["runs"], len(stored["answers"])) == (["transformers-5.2.0"], 1)
    assert not Path("ran").exists()
    assert not Path("results").exists()


def test_an_undeclared_version_is_answered_with_no_install(runnable, tmp_path):
    Path("mine.toml").write_text(ENTRY)
    options = [runnable, "--transformers=5.1.1", "--known-issues=mine.toml", "--json"]
    done = cli("known", *options, GENAI_COMPAT_CACHE=str(tmp_path / "empty"))
    assert [each["name"] for each in json.loads(done.stdout)] == ["wrong"]
    assert not list(tmp_path.rglob("pyvenv.cfg"))
