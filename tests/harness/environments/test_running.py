"""`genai-compat run` with the real plugin, on tests of a user's own."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from command_line import COMMAND, cli, results

from genai_compat.paths import PROJECT
from genai_compat.running.invocation import invocation


def own_test(body):
    Path("test_own.py").write_text(f"import os, sys, time, pytest\ndef test_it():\n    {body}\n")
    return ["--", "test_own.py"]


def test_the_cell_sees_the_harness_and_nothing_else_of_the_host(runnable):
    Path("shadow.py").touch()
    absent = "[pytest.raises(ImportError, __import__, name) for name in ('typer', 'shadow')]"
    done = cli("run", runnable, *own_test(absent), "-n1")
    assert done.returncode == 0, done.stdout + done.stderr
    (result,) = results().values()
    assert result["packages"]["transformers"] == "5.1.0"
    assert [test["id"] for test in result["tests"]] == ["test_own.py::test_it"]


@pytest.mark.parametrize(
    ("body", "extra", "status", "for_git"),
    [
        ("pass", [], 0, 0),
        ("assert False", [], 1, 1),
        ("pass", ["--no-such-option"], 2, 125),
        ("pass", ["-k", "nothing"], 3, 125),
        ("os._exit(0)", [], 3, 125),
    ],
)
def test_exit_status(runnable, body, extra, status, for_git):
    assert cli("run", runnable, *own_test(body), *extra).returncode == status
    assert cli("run", runnable, "--git-bisect", *own_test(body), *extra).returncode == for_git


def test_cells_side_by_side_each_on_its_runtimes(runnable):
    done = cli("run", runnable, "-j2", "--all", "--runtime=2025.1", *own_test("pass"))
    assert done.returncode == 0, done.stdout + done.stderr
    found = {(each["cell"], each["runtime_packages"]["openvino"]) for each in results().values()}
    assert found == {("transformers-5.1.0", "2025.1.0"), ("transformers-5.2.0", "2025.1.0")}


def test_an_ad_hoc_run_keeps_its_lock_and_a_command_that_repeats_it(runnable):
    assert cli("run", runnable, "--with", "nncf<2", *own_test("pass")).returncode == 0
    ((stem, result),) = results().items()
    assert "nncf==1.0" in Path(f"results/{stem}.lock").read_text().split()
    assert cli(*shlex.split(result["rerun"])[1:], "--out=again", *own_test("pass")).returncode == 0
    assert results("again")[stem]["packages"] == result["packages"]


def test_a_warm_ad_hoc_cell_needs_no_network(index, matrix):
    arguments = ["run", "--install-only", "--matrix", matrix.path, "--transformers=5.1.1"]
    assert cli(*arguments).returncode == 0
    index.requests.clear()
    assert (cli(*arguments).returncode, index.requests) == (0, [])


def test_an_impossible_mix_gets_the_reason_and_the_nearest_that_works(matrix):
    done = cli("run", "--matrix", matrix.path, "--transformers", "5.10")
    assert done.returncode == 3
    assert "transformers<5.3" in done.stderr
    assert "--transformers 5.2.0" in done.stderr
    (result,) = results().values()
    assert [(test["outcome"], test["stage"]) for test in result["tests"]] == [("error", "install")]


@pytest.mark.parametrize("status", [401, 403, 500])
def test_an_index_in_trouble_exits_3_and_shows_no_credentials(index, locked, status):
    index.status = status
    url = index.url.replace("://", "://user:s3cret@")
    arguments = ["--matrix", locked.path, "--with=nncf==1.0", "--index", url]
    done = cli("run", *arguments, UV_DEFAULT_INDEX=url, UV_NO_CACHE="1")
    assert done.returncode == 3
    assert results()
    assert "nearest" not in done.stderr
    assert "s3cret" not in f"{done.stdout} {done.stderr} {results()}"


def test_a_genai_build_on_the_path_is_said_not_to_be_under_test(runnable, tmp_path):
    (tmp_path / "libopenvino_genai.so").touch()
    done = cli("run", runnable, "--install-only", OPENVINO_LIB_PATHS=str(tmp_path))
    assert "not the one under test" in done.stderr


def test_killing_the_command_ends_the_tests_and_their_children(runnable):
    hang = "import subprocess; subprocess.run([sys.executable, '-c', %r])"
    body = hang % "import time; print('hanging', flush=True); time.sleep(600)"
    command = [*COMMAND, "run", runnable, *own_test(body), "-s"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        assert any("hanging" in line for line in run.stdout)
        family = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    assert psutil.wait_procs(family, timeout=60)[1] == []


def test_nox_and_tox_may_mix_our_options_with_those_of_pytest(runnable):
    own_test("pass")
    words = ["-k", "test_it", runnable, "--with", "nncf<2", "-xq", "test_own.py"]
    subprocess.run([sys.executable, "-m", "genai_compat.cli.session", *words], check=True)
    (result,) = results().values()
    assert result["overrides"] == {"with": "nncf==1.0"}


def test_the_suites_ids_work_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "llm").mkdir()
    words = ["tests/llm/test_greedy.py::test_x[a::b]", "-k", "llm"]
    pytest_run = invocation([], [*words, "--junitxml=x.xml"])
    assert pytest_run.folder == PROJECT
    assert pytest_run.arguments[-4:] == [*words, f"--junitxml={Path.cwd()}{os.sep}x.xml"]
