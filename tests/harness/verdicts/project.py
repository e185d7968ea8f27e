"""A small project whose tests run under the real plugin, in a pytest process of their own."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import msgspec

from genai_compat.paths import PACKAGE
from genai_compat.results import storage
from genai_compat.results.format import Result
from genai_compat.results.order import RunOrder

HEADER = """\
import os, signal, sys, pytest
from genai_compat.compare import assert_equal, evidence, note
from genai_compat.results.format import Fault, Outcome, Stage
from genai_compat.stages.failure import StageFailure

def agree(): assert_equal([1], [1], Fault.RUNTIME)
def differ(): assert_equal([1], [2], Fault.RUNTIME)
"""
SETTINGS = "[pytest]\ntestpaths = tests/llm tests/vlm\naddopts = --strict-markers\n"


@dataclass
class Finished:
    status: int
    output: str
    path: Path | None
    result: Result | None

    def __getitem__(self, name):
        (record,) = (test for test in self.result.tests if test.id.endswith(f"::test_{name}"))
        return record


class Project:
    def __init__(self, folder, llm="def test_a(): agree()", transformers="5.5.0", **order):
        self.folder, self.out = folder, folder / "results"
        self.write("pytest.ini", SETTINGS)
        self.write("tests/llm/test_llm.py", HEADER + dedent(llm))
        self.write("tests/vlm/test_vlm.py", HEADER + "def test_vlm(): agree()")
        self.install("transformers", transformers)
        self._receipt = folder / "receipt"
        order = RunOrder(cell="cell", rerun="again", receipt=str(self._receipt), **order)
        self.write("order.json", msgspec.json.encode(order).decode())

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(dedent(text), encoding="utf-8")

    def install(self, name, version):
        """Only the metadata, which is all that markers and known issues read."""
        self.write(f"site/{name}-0.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n")

    def run(self, *arguments, **variables):
        self._receipt.unlink(missing_ok=True)
        environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
        environment |= {
            "GENAI_COMPAT_CACHE": str(self.folder / "cache"),
            "HF_HOME": str(self.folder / "hub"),
            "PYTHONPATH": os.pathsep.join([str(self.folder / "site"), str(PACKAGE.parent)]),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            # Compiling pytest and the plugin anew would be most of each run's time.
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(self.folder.parent / "bytecode"),
        }
        options = ["-p", "genai_compat.plugin", "--out=results", "--run-order=order.json"]
        process = subprocess.run(
            [sys.executable, "-m", "pytest", *options, *arguments],
            cwd=self.folder,
            env=environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        path = Path(self._receipt.read_text()) if self._receipt.exists() else None
        return Finished(process.returncode, process.stdout, path, path and storage.load(path))
