"""The workflows' own shell steps, in order, on a checkout with stand-in libraries and one test."""

import json
import os
import shlex
import shutil
from itertools import count
from pathlib import Path

import pytest
from command_line import COMMAND
from workflow_runner import Runner

from genai_compat.paths import PROJECT

TEST = """
import os
from genai_compat.compare import evidence

def test_answer():
    evidence.current().compared = True
    assert not os.environ.get("BROKEN"), "a wrong token"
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
    (folder / "matrices" / "known_issues.toml").touch()
    for suite in ("llm", "vlm", "whisper", "wwb"):
        (folder / "tests" / suite).mkdir(parents=True)
    (folder / "tests" / "llm" / "test_one.py").write_text(TEST)
    return folder


@pytest.fixture
def job(checkout, tmp_path):
    program = tmp_path / "bin" / "genai-compat"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
    program.chmod(0o755)
    path = os.pathsep.join([str(program.parent), os.environ["PATH"]])
    numbers = count()

    def run(workflow, name, context, **variables):
        variables |= {"PATH": path, "PYTHONPATH": str(checkout / "src")}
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
