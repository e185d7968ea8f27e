"""The workflows as text. environments/test_workflow_steps.py runs them."""

import os
import re
import shutil
import subprocess
import sysconfig

import pytest
import yaml
from programs import program

from genai_compat.paths import PROJECT

FILES = sorted((PROJECT / ".github").glob("*/**/*.yml"))


def lint(*command):
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


def test_actionlint():
    lint(program("actionlint"), *(file for file in FILES if file.parent.name == "workflows"))


def test_zizmor():
    zizmor = shutil.which("zizmor", path=sysconfig.get_path("scripts"))
    lint(zizmor, "--offline", "--strict-collection", ".github")


@pytest.mark.parametrize("file", FILES, ids=lambda file: os.path.relpath(file, PROJECT))
def test_steps_hold_no_expression_and_no_moving_pin(file):
    definition = yaml.safe_load(file.read_text(encoding="utf-8"))
    jobs = definition["jobs"].values() if "jobs" in definition else [definition["runs"]]
    for step in (step for job in jobs for step in job.get("steps", ())):
        assert "${{" not in step.get("run", "")
        assert re.fullmatch(r"\./.*|.*@[0-9a-f]{40}", step.get("uses", "./"))
