"""`report` and `diff` on the command line."""

import re

import pytest
from command_line import cli
from sample_results import record, result, saved


@pytest.mark.parametrize(
    ("form", "outcome", "status"),
    [("terminal", "pass", 0), ("markdown", "crash", 1), ("HTML", "pass", 0)],
)
def test_report_writes_a_file_and_exits_as_the_runs_did(tmp_path, form, outcome, status):
    saved(tmp_path, result("5.5.0", record(outcome=outcome)))
    out = tmp_path / "né w" / "report"
    done = cli("report", tmp_path, "--format", form, "--out", out)
    assert (done.returncode, done.stdout) == (status, "")
    assert "transformers-5.5.0" in out.read_text(encoding="utf-8")


def test_report_fails_where_an_expected_cell_is_missing(tmp_path):
    saved(tmp_path, result("5.5.0", record()))
    done = cli("report", tmp_path, "--tag", "pr", PYTHONIOENCODING="ascii")
    assert done.returncode == 3
    assert re.search(r"transformers-4\.40\.2 +∅", done.stdout)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "holds no result files"), ('{"format": 1, "ce', "a.json is not a result file")],
)
def test_a_folder_without_readable_results_is_bad_usage(tmp_path, content, cause):
    if content:
        (tmp_path / "a.json").write_text(content)
    for done in (cli("report", tmp_path), cli("diff", tmp_path, tmp_path)):
        assert done.returncode == 2
        assert cause in done.stderr


def test_diff_takes_folders_and_files(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    saved(old, result("4.57.6", record()), result("5.5.0", record()))
    good, bad = saved(new, result("4.57.6", record()), result("5.5.0", record(outcome="crash")))
    assert cli("diff", old, new).returncode == 1
    assert cli("diff", old, good.path).returncode == 0
    done = cli("diff", good.path, bad.path, "--format", "markdown")
    assert done.returncode == 1
    assert "    genai-compat bisect transformers --good 4.57.6 --bad 5.5.0 -- " in done.stdout
