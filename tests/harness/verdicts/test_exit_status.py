"""Only a whole, untouched run stands for its cell, and only proof gives status 0."""

import sys
from xml.etree import ElementTree

import pytest
from project import Project

XDIST = ("-p", "xdist", "-n", "2")
ONE_RED = "def test_a(): agree()\ndef test_red(): differ()"
DROPS = (
    "def pytest_collection_modifyitems(items): items[:] = [i for i in items if 'red' not in i.name]"
)
IGNORES = "collect_ignore_glob = ['*/test_llm.py']"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def assert_unfinished(run, status=3):
    assert (run.status, run.path.name) == (status, "cell.unfinished.json")
    assert not run.result.is_full
    assert ElementTree.parse(run.path.with_suffix(".xml")).getroot().get("errors") != "0"


def test_a_full_run_takes_the_name_and_clears_an_unfinished_one(tmp_path):
    project = Project(tmp_path)
    project.write("results/cell.unfinished.json", "")
    project.write("results/cell.unfinished.xml", "")
    # As `genai-compat run` starts it.
    run = project.run(f"--config-file={tmp_path / 'pytest.ini'}", f"--rootdir={tmp_path}")
    assert (run.status, run.result.is_full) == (0, True)
    assert sorted(path.name for path in project.out.iterdir()) == ["cell.json", "cell.xml"]


@pytest.mark.parametrize(
    ("arguments", "variables", "conftest"),
    [
        pytest.param(["tests/llm/test_llm.py::test_a"], {}, "", id="one-test"),
        pytest.param(["--suite=vlm"], {}, "", id="suite"),
        pytest.param([], {"PYTEST_ADDOPTS": "-k 'not red'"}, "", id="addopts"),
        pytest.param(["-c", "other.ini"], {}, "", id="settings-file"),
        pytest.param(["-o", "python_functions=test_[av]*"], {}, "", id="setting"),
        pytest.param(["--known-issues=issues.toml"], {}, "", id="known-issues"),
        pytest.param([], {}, DROPS, id="plugin-drops"),
        pytest.param([], {}, IGNORES, id="plugin-ignores"),
        pytest.param(XDIST, {}, DROPS, id="plugin-drops-under-xdist"),
    ],
)
def test_a_narrowed_run_cannot_turn_a_cell_green(tmp_path, arguments, variables, conftest):
    project = Project(tmp_path, ONE_RED)
    project.write("conftest.py", conftest)
    project.write("other.ini", "[pytest]\ntestpaths = tests/vlm")
    issue = "name='n', tests=['*red'], outcome='mismatch', message='differ', reason='r'"
    project.write("issues.toml", f"issue = [{{{issue}}}]")
    project.write("results/cell.json", "the red result")
    run = project.run(*arguments, **variables)
    assert (run.status, run.result.complete, run.result.is_full) == (0, True, False)
    assert (project.out / "cell.json").read_text() == "the red result"


@posix
@pytest.mark.parametrize("ordered", [None, "2025.3"], ids=["unordered", "second"])
def test_another_runtime_is_an_override(tmp_path, ordered):
    project = Project(tmp_path, runtime=ordered)
    project.write("python", f'#!/bin/sh\nexec "{sys.executable}" "$@"')
    (tmp_path / "python").chmod(0o755)
    first = [f"--runtime-python={sys.executable}"] if ordered else []
    run = project.run(*first, "--runtime-python=./python", "--device=gpu")
    assert run.result.overrides == {"runtime-python": "./python", "device": "GPU"}


@pytest.mark.parametrize("arguments", [[], ["tests/llm"]], ids=["all", "folder"])
def test_a_suite_that_compares_nothing(tmp_path, arguments):
    run = Project(tmp_path, "def test_idle(): pass").run(*arguments)
    assert run.status == 3
    for text in (run.output, run.path.with_suffix(".xml").read_text()):
        assert "The llm suite compared nothing." in text


def test_no_test_selected(tmp_path):
    assert Project(tmp_path).run("-k", "nothing_has_this_name").status == 3


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("import absent", []),
        ("import absent", ["--continue-on-collection-errors"]),
        ("pytest.importorskip('absent')", []),
    ],
    ids=["error", "error-passed-over", "skip"],
)
def test_a_file_that_is_not_collected(tmp_path, source, arguments):
    run = Project(tmp_path, source).run(*arguments)
    assert_unfinished(run)
    assert "absent" in run.result.problems[0]


def test_stopping_at_the_first_failure(tmp_path):
    assert_unfinished(Project(tmp_path, ONE_RED).run("-x"), status=1)


@pytest.mark.parametrize(
    "ending",
    [
        "signal.raise_signal(signal.SIGINT)",
        "signal.raise_signal(signal.SIGTERM)",
        "pytest.exit('enough', 0)",
    ],
)
def test_an_interrupted_run_keeps_what_it_finished(tmp_path, ending):
    # A job in a shell's background inherits an ignored SIGINT.
    armed = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    run = Project(tmp_path, f"{armed}\ndef test_a(): agree()\ndef test_b(): {ending}").run()
    assert_unfinished(run)
    assert run["a"].outcome == "pass"


def test_a_crashed_xdist_worker(tmp_path):
    run = Project(tmp_path, "def test_a(): agree()\ndef test_b(): os._exit(0)").run(*XDIST)
    assert_unfinished(run)
    assert "test_b" in run.result.problems[0]


def test_a_result_that_cannot_be_written(tmp_path):
    project = Project(tmp_path)
    project.write("results", "a file, not a folder")
    run = project.run()
    assert run.status == 3
    assert "Cannot write the result" in run.output


def test_a_cell_that_holds_another_version(tmp_path):
    run = Project(tmp_path, expected_packages={"transformers": "5.4.0"}).run()
    assert (run.status, run.result) == (3, None)
    assert "transformers is 5.5.0, not 5.4.0" in run.output
