"""What `run` leaves for `report`: the same status, and the truth about what ran."""

import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from command_line import COMMAND, cli, results
from tiny_index import wheel
from tiny_world import MATRIX, RUNTIMES

LOADS = """
import subprocess
from genai_compat.compare import assert_equal
from genai_compat.results.format import Fault, Outcome, Stage
from genai_compat.stages.failure import StageFailure

def test_loads(pytestconfig):
    code = "import openvino_genai as g; assert g.VERSION != '2025.1.0.0'"
    if subprocess.run([pytestconfig.option.runtime_python, "-c", code]).returncode:
        raise StageFailure(Stage.LOAD, "died of SIGSEGV", Outcome.CRASH)
    assert_equal([1], [1], Fault.RUNTIME)
"""
CRASHES = {"openvino_genai.py": "import os; os._exit(1)"}
ISSUE = """
[[issue]]
name = "dies"
tests = ["*::test_loads"]
runtime = ["openvino-genai<2025.2"]
outcome = "crash"
message = "SIGSEGV"
reason = "r"
"""


@pytest.fixture
def own(runnable):
    """A user's matrix that names its tests. It shares the environments of `runnable`."""
    shutil.copytree(Path(runnable.partition("=")[2]).with_name("locks"), "compat.locks")
    Path("compat.toml").write_text(f'tests = ["my tests"]\n{MATRIX}')
    Path("runtimes.toml").write_text(RUNTIMES)
    Path("issues.toml").write_text(ISSUE)
    Path("my tests").mkdir()
    Path("my tests/test_it.py").write_text(f"{LOADS}\ndef test_other(): pass")
    return "--matrix=compat.toml"


def statuses(*arguments):
    done = cli("run", *arguments)
    print(done.stdout, done.stderr)
    return done.returncode, cli("report", "results").returncode


@pytest.mark.parametrize(
    ("runtimes", "status"), [(["2025.1"], 3), (["all"], 0), (["./wheels", "own"], 3)]
)
def test_a_runtime_that_is_known_to_load_nothing(own, runtimes, status):
    wheel(Path("wheels"), "openvino-genai", "2025.1.0.0", files=CRASHES)
    options = [f"--runtime={each}" for each in runtimes]
    found = statuses(own, *options, "--known-issues=issues.toml", "--", "-k", "loads")
    assert found == (status, status)


@pytest.mark.parametrize("typed", ["2025.2.0", "2025.2"])
def test_a_folder_of_wheels_goes_before_the_release_of_that_version(own, typed):
    wheel(Path("wheels"), "openvino-genai", "2025.2.0.0", files=CRASHES)
    assert cli("run", own, f"--runtime={typed}", "--find-links=wheels").returncode == 1
    (result,) = results().values()
    assert result["runtime"].startswith("2025.2.0.0-")
    assert cli(*shlex.split(result["rerun"])[1:]).returncode == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--runtime=2025.1", "--find-links=wheels"], "No --runtime would come from"),
        (["--runtime=all", "--find-links=wheels"], "No --runtime would come from"),
        (["--runtime=2025.1", "--with=./wheels"], "only other runtimes would run"),
    ],
)
def test_a_build_that_would_not_run_is_refused(own, options, message):
    wheel(Path("wheels"), "openvino-genai", "2025.2.0.0")
    done = cli("run", own, *options)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_an_old_green_does_not_stand_for_a_run_with_a_broken_conftest(own):
    assert statuses(own) == (0, 0)
    Path("conftest.py").write_text("import absent")
    assert statuses(own) == (2, 3)
    Path("conftest.py").unlink()
    assert statuses(own, "--", "-k", "loads") == (0, 3)
    assert statuses(own) == (0, 0)


def test_an_old_green_does_not_stand_for_a_run_interrupted_at_its_start(own):
    assert statuses(own) == (0, 0)
    Path("conftest.py").write_text("import os, time; os.write(2, b'started\\n'); time.sleep(600)")
    command = [*COMMAND, "run", own, "--", "-s"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as run:
        assert any(b"started" in line for line in run.stderr)
        os.killpg(run.pid, signal.SIGINT)
        run.communicate()
    assert cli("report", "results").returncode == 3


@pytest.mark.parametrize(
    ("slip", "status"), [(["--", "-k", "laods"], 3), (["--", "--kk"], 2), (["--device=CPUU"], 3)]
)
def test_the_corrected_run_clears_a_slip(own, slip, status):
    assert statuses(own, *slip) == (status, 3)
    assert statuses(own, "--", "-k", "loads") == (0, 0)


def test_a_test_process_that_dies_after_its_result(own):
    Path("conftest.py").write_text("import os\ndef pytest_unconfigure(): os._exit(7)")
    assert statuses(own) == (3, 3)


def test_the_tests_that_a_matrix_names_are_its_whole_suite(own, tmp_path):
    assert cli("run", own, "--transformers=5.1", "--transformers=5.1.0").returncode == 0
    assert cli("report", "results", own, "--all").returncode == 3
    Path("elsewhere").mkdir()
    far = ["--matrix=../compat.toml", "--out=../results", "--transformers=5.2", "--"]
    assert cli("run", *far, "../my tests", cwd="elsewhere").returncode == 0
    assert cli("report", "results", own, "--all").returncode == 0
    assert sorted(results()) == ["compat.transformers-5.1.0", "compat.transformers-5.2.0"]
    one = "my tests/test_it.py::test_loads"
    assert cli("run", *far, one, cwd="elsewhere").returncode == 0
    (partial,) = (each for name, each in results().items() if "partial" in name)
    assert [test["id"] for test in partial["tests"]] == [one]


def test_a_repeated_version_runs_each_cell(own):
    both = [own, "--transformers=5.1", "--transformers=5.2"]
    assert (cli("run", *both).returncode, len(results())) == (0, 2)
    done = cli("bisect", "nncf", "--good=1.0", "--bad=2.0", "--command=true", *both)
    assert (done.returncode, "works in one cell" in done.stderr) == (2, True)


@pytest.mark.parametrize(("named", "message"), [("absent", "do not exist"), ("..", "within")])
def test_a_matrix_that_names_tests_wrongly(own, named, message):
    Path("compat.toml").write_text(f'tests = ["my tests", "{named}"]\n{MATRIX}')
    done = cli("run", own)
    assert (done.returncode, message in done.stderr, results()) == (2, True, {})


def test_a_result_stands_only_for_the_cell_as_it_is_declared(own):
    assert cli("run", own, "--all").returncode == 0
    path = Path("results/compat.transformers-5.1.0.json")
    whole = json.loads(path.read_bytes())
    for change in (
        {"packages": whole["packages"] | {"torch": "2.9.0"}},
        {"runtime_packages": {}},
        {"tests": whole["tests"][:1]},
        {"matrix": None},
    ):
        path.write_text(json.dumps(whole | change))
        assert cli("report", "results", own, "--all").returncode == 3, change
    path.write_text(json.dumps(whole))
    Path("test_new.py").write_text("def test_new(): pass")
    Path("compat.toml").write_text(f'tests = ["my tests", "test_new.py"]\n{MATRIX}')
    assert "no test of test_new.py" in cli(
        "report", "results", own, "--format=markdown"
    ).stdout.replace("\\", "")
