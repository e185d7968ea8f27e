"""The workflows' own shell steps, in order, on a checkout with stand-in libraries and one test."""

import json
import os
import shlex
import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest
from command_line import COMMAND
from workflow_runner import Runner

from genai_compat.paths import MATRICES, PROJECT
from genai_compat.pipelines import SUITES

TEST = """
import os
from genai_compat.compare import evidence

def test_answer():
    evidence.current().compared = True
    assert not os.environ.get("BROKEN"), "a wrong token"
"""

# It notes each call. Run 1 was scheduled and run 2, which is newer, was started by hand.
GH = """#!/bin/sh
echo "$*" >> "$GH_LOG"
case "$*" in
  "run list"*"--event schedule"*) echo 1 ;;
  "run list"*) echo 2 1 ;;
  "pr list"*) echo "${OPEN:-0}" ;;
esac
"""
# The stand-in libraries have no architectures to list.
NO_CATALOGUING = """
def write_catalogue(cells, path): pass
def faults(catalogue, cells): return []
"""


@pytest.fixture
def checkout(runnable, tmp_path):
    folder = tmp_path / "check out"
    for name in (".github", "src"):
        shutil.copytree(PROJECT / name, folder / name)
    shutil.copy(PROJECT / "pytest.ini", folder)
    matrix = Path(runnable.removeprefix("--matrix="))
    shutil.copytree(matrix.with_name("locks"), folder / "matrices" / "locks")
    for file in matrix.parent.glob("*.toml"):
        shutil.copy(file, folder / "matrices")
    for catalogue in MATRICES.glob("architectures*.json"):
        shutil.copy(catalogue, folder / "matrices")
    (folder / "matrices" / "known_issues.toml").touch()
    for suite in SUITES:
        (folder / "tests" / suite).mkdir(parents=True)
    (folder / "tests" / "llm" / "test_one.py").write_text(TEST)
    return folder


@pytest.fixture
def job(checkout, tmp_path):
    program = tmp_path / "bin" / "genai-compat"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    program.with_name("gh").write_text(GH)
    for each in program.parent.iterdir():
        each.chmod(0o755)
    path = os.pathsep.join([str(program.parent), os.environ["PATH"]])
    numbers = count()

    def run(workflow, name, context, **variables):
        variables |= {"PATH": path, "PYTHONPATH": str(checkout / "src")}
        variables |= {"GH_LOG": str(tmp_path / "gh.log")}
        context = context | {"github.token": "none"}
        temp = tmp_path / f"job {next(numbers)}"
        runner = Runner(checkout, temp, tmp_path / "artifacts", os.environ | variables, context)
        return runner.run(workflow, name)

    return run


def test_plan_cells_gate_and_the_next_night(job, checkout, tmp_path):
    chosen = {"inputs.selection": "--tag edge --tag runtimes"}

    def cell(entry, **variables):
        matrix = {"matrix.name": entry["name"], "join(matrix.args, ' ')": " ".join(entry["args"])}
        return job("cells.yml", "cell", chosen | matrix, **variables)

    def gate(cells="success"):
        return job("cells.yml", "gate", chosen | {"needs.cell.result": cells})

    exporter, edge = json.loads(job("cells.yml", "plan", chosen).outputs["matrix"])["include"]

    done = cell(edge)
    assert not done.failed, done.log
    half = gate()
    assert half.failed
    assert "::error title=Could not test::Missing" in half.log
    assert "1 full run, 2 missing" in half.summary

    assert not cell(exporter).failed
    whole = gate()
    assert not whole.failed, whole.log
    assert "As expected: 3 full runs" in whole.summary
    assert (tmp_path / "artifacts" / "report" / "index.html").is_file()
    assert gate(cells="cancelled").failed

    assert "No earlier report" in job("nightly.yml", "diff", {}).log
    assert (tmp_path / "gh.log").read_text().splitlines()[1].startswith("run download 1 ")
    shutil.copytree(tmp_path / "artifacts" / "report", checkout / "last-night")
    assert job("nightly.yml", "diff", {}).outputs == {"status": "0"}

    broken = cell(edge, BROKEN="yes")
    assert broken.failed
    assert "::error title=1 failing test::mismatch: a wrong token" in broken.log
    assert gate().failed
    night = job("nightly.yml", "diff", {})
    assert (night.failed, night.outputs) == (True, {"status": "1"})
    assert "Regression: 1 newly failing" in night.summary


def test_a_bad_selection_stops_the_plan(job):
    plan = job("cells.yml", "plan", {"inputs.selection": "--tag '$(touch x)'"})
    assert (plan.failed, plan.outputs) == (True, {})
    assert "has the tag '$(touch x)'" in plan.log


def test_an_update_from_a_new_release_to_its_pull_request(job, checkout, tmp_path):
    def git(*words):
        person = ["-c", "user.name=someone", "-c", "user.email=someone@example.org"]
        subprocess.run(["git", *person, *words], cwd=checkout, check=True)

    def anew(name, context, **variables):
        git("reset", "--hard", "start")
        git("clean", "-fd", "matrices")
        return job("update.yml", name, context, **variables)

    def pull_request(trials, **variables):
        (tmp_path / "gh.log").write_text("")
        done = anew("pull-request", {"needs.trial.result": trials}, **variables)
        return done.failed, (tmp_path / "gh.log").read_text()

    (checkout / "src/genai_compat/running/cataloguing.py").write_text(NO_CATALOGUING)
    git("init", "-q", "--bare", tmp_path / "origin")
    git("init", "-q")
    git("remote", "add", "origin", tmp_path / "origin")
    git("add", "matrices")
    git("commit", "-m", "Start")
    git("tag", "start")

    proposed = anew("propose", {})
    assert (proposed.failed, proposed.outputs["changed"]) == (False, "true"), proposed.log
    (cell,) = json.loads(proposed.outputs["trials"])["include"]
    matrix = {"matrix.name": cell["name"], "join(matrix.args, ' ')": " ".join(cell["args"])}
    trial = anew("trial", matrix, BROKEN="yes")
    assert (trial.failed, "a wrong token" in trial.log) == (True, True), trial.log
    assert (tmp_path / "artifacts/trial-transformers-5.1.1/transformers-5.1.1.json").is_file()

    failed, calls = pull_request("failure")
    assert (failed, calls.endswith(" --draft\n")) == (False, True), calls
    failed, calls = pull_request("success", OPEN="1")
    assert (failed, calls.endswith("pr ready update-matrix\n")) == (False, True), calls

    git("commit", "--allow-empty", "-m", "Add a known issue")
    git("push", "origin", "HEAD:update-matrix")
    assert pull_request("success", OPEN="1")[0]
    git("-C", tmp_path / "origin", "rev-parse", "--verify", "update-matrix^{/Add a known issue}")
