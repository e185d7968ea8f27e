"""Runs the shell steps of a GitHub Actions job on this machine, as far as a test needs.

Artifacts are folders. Any other published action is passed over.
"""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

# The test supplies the command; the issue is a call to GitHub.
_SKIPPED = {"Install", "Open or update the issue"}


@dataclass
class Runner:
    """One job. `context` gives the value of each expression, by its text."""

    checkout: Path
    temp: Path
    artifacts: Path
    variables: dict[str, str]
    context: dict[str, str]
    failed: bool = False
    log: str = ""

    def run(self, workflow, job):
        definition = read(self.checkout / ".github" / "workflows" / workflow)
        self.temp.mkdir(parents=True)
        for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            (self.temp / name).touch()
            self.variables = self.variables | {name: str(self.temp / name)}
        context = self.context | {"runner.temp": str(self.temp)}
        chosen = definition["jobs"][job]
        variables = self.variables | {"RUNNER_TEMP": str(self.temp)}
        variables |= _expanded(definition.get("env", {}) | chosen.get("env", {}), context)
        self._steps(chosen["steps"], context, variables)
        return self

    @property
    def summary(self):
        return (self.temp / "GITHUB_STEP_SUMMARY").read_text(encoding="utf-8")

    @property
    def outputs(self):
        lines = (self.temp / "GITHUB_OUTPUT").read_text(encoding="utf-8").splitlines()
        return dict(line.split("=", 1) for line in lines)

    def _steps(self, steps, context, variables):
        for step in steps:
            condition = step.get("if")
            if step.get("name") in _SKIPPED or (self.failed and not condition):
                continue
            assert condition in (None, "${{ !cancelled() }}")
            if "run" in step:
                self._shell(step, variables | _expanded(step.get("env", {}), context))
            else:
                self._action(step, context, variables)

    def _shell(self, step, variables):
        options = ["-eo", "pipefail"] if step.get("shell") == "bash" else ["-e"]
        done = subprocess.run(
            ["bash", *options, "-c", step["run"]],
            cwd=self.checkout,
            # That setting would send uv to PyTorch's index, past the test's own.
            env={name: value for name, value in variables.items() if name != "UV_TORCH_BACKEND"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.log += done.stdout
        self.failed |= done.returncode != 0

    def _action(self, step, context, variables):
        action = step["uses"].partition("@")[0]
        if action.startswith("./"):
            definition = read(self.checkout / action / "action.yml")
            inputs = {name: each["default"] for name, each in definition.get("inputs", {}).items()}
            inputs |= _expanded(step.get("with", {}), context)
            self._steps(
                definition["runs"]["steps"],
                context | {f"inputs.{name}": value for name, value in inputs.items()},
                variables | {"GITHUB_ACTION_PATH": str(self.checkout / action)},
            )
        elif action == "actions/upload-artifact":
            given = _expanded(step["with"], context)
            if (source := self.checkout / given["path"]).exists():
                shutil.copytree(source, self.artifacts / given["name"], dirs_exist_ok=True)
        elif action == "actions/download-artifact":
            given = _expanded(step["with"], context)
            for artifact in self.artifacts.glob(given.get("pattern") or given["name"]):
                shutil.copytree(artifact, self.checkout / given["path"], dirs_exist_ok=True)


def read(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def _expanded(table, context):
    return {
        name: re.sub(r"\$\{\{ (.*?) }}", lambda found: context[found[1]], str(value))
        for name, value in table.items()
    }
