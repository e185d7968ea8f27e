"""What a person sees of `run`, in a terminal and in a log."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from command_line import COMMAND, cli, results

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX terminals and signals")

TESTS = """
import pytest
from genai_compat.compare import assert_equal
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.results.format import Fault, Outcome, Stage
from genai_compat.stages.failure import StageFailure

@pytest.mark.parametrize("number", range(30))
def test_phi(number): assert_equal([1], [1], Fault.RUNTIME)

@pytest.mark.models(LLAMA, LLAMA.variant("twin"))
def test_old(recipe): raise StageFailure(Stage.LOAD, "died of SIGSEGV", Outcome.CRASH)

@pytest.mark.models(LLAMA, LLAMA.variant("twin"))
def test_new(recipe): raise StageFailure(Stage.EXPORT, "no such operator ━")

@pytest.mark.parametrize("number", [1, 2], ids=["a", "https://me:s3cret@example.org"])
def test_own(number): assert number == int("nought")
"""
ISSUES = """
[[issue]]
name = "old-crash"
tests = ["*::test_old*"]
outcome = "crash"
message = "invalid memory access"
reason = "r"
remedy = "Upgrade it."
"""


@pytest.fixture
def run(runnable):
    Path("test_own.py").write_text(TESTS, encoding="utf-8")
    Path("issues.toml").write_text(ISSUES)
    return ["run", runnable, "--known-issues=issues.toml", "test_own.py"]


@pytest.mark.parametrize("processes", ["0", "2"])
def test_a_log_ends_with_each_cause_once_and_the_failures_last(run, processes):
    done = cli(*run, "--", "-n", processes, PYTHONIOENCODING="cp932")
    said = [
        'int("nought")',
        "old-crash (llama, llama-twin). Remedy: Upgrade it.",
        "Failures: 2 causes, in 4 tests",
        "no such operator ━",
        "models:    llama, llama-twin",
        "INCOMPATIBLE (30 pass, 4 error, 2 known; 30 comparisons)",
        "genai-compat repro results",
    ]
    assert [done.stdout.count(words) for words in said] == [1] * len(said), done.stdout
    assert sorted(said, key=done.stdout.index) == said
    assert (done.returncode, "Selected tests: 36\n" in done.stderr) == (1, True), done.stderr
    assert not [word for word in ("xfailed", "....", "\r", "nodes") if word in done.stdout]


def test_a_printed_rerun_shows_pytests_report(run):
    lines = cli(*run, "-k", "new").stdout.splitlines()
    (command,) = (line.partition("rerun:")[2] for line in lines if "rerun:" in line)
    again = cli(*shlex.split(command)[1:])
    assert (again.returncode, "_ test_new[llama" in again.stdout) == (1, True), again.stdout


def test_asking_pytest_for_detail_gives_its_output_without_credentials(run):
    done = cli(*run, "-v", "-k", "test_own.py and not phi")
    assert "test_own[https://***@example.org] FAILED" in done.stdout
    assert "s3cret" not in done.stdout + done.stderr
    assert "Failures: 2 causes" in done.stdout


@posix
def test_a_terminal_gets_one_line_of_progress(run):
    ours, theirs = os.openpty()
    shown = b""
    with subprocess.Popen([*COMMAND, *run, "-kphi", "-n2"], stdout=theirs, stderr=theirs) as child:
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    (progress,) = (line for line in shown.decode().split("\r\n") if "\r" in line)
    assert (child.returncode, " of 30 tests, 0:" in progress) == (0, True), shown
    assert "as expected (30 pass;" in shown.decode()


def test_a_misspelt_option_is_not_left_to_pytest(run):
    done = cli(*run, "--quik")
    assert (done.returncode, "Did you mean --quick?" in done.stderr, results()) == (2, True, {})


@posix
def test_ctrl_c_during_the_imports_does_not_leave_an_old_green(run):
    assert cli(*run, "-k", "phi").returncode == 0
    script = f"""
import signal, sys
from genai_compat.cli import main
sys.addaudithook(
    lambda event, about: (event, *about[:1]) == ("import", "typer")
    and signal.raise_signal({signal.SIGINT:d})
)
main()
"""
    done = subprocess.run([sys.executable, "-c", script, *run, "-k", "phi"])
    assert (done.returncode, cli("report", "results").returncode) == (130, 3)
