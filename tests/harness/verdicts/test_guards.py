"""Runs and tests that would be recorded as something that they were not."""

import sys

import pytest
from project import Project

from genai_compat.stages.obstacles import absent_device

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")


@pytest.mark.parametrize(
    ("asked", "present", "absent"),
    [
        ("NPU", ["CPU"], "no NPU. It has CPU."),
        ("CPUU", ["CPU"], "no CPUU. It has CPU."),
        ("GPU.1", ["CPU", "GPU"], "no GPU.1"),
        ("HETERO:GPU,CPU", ["CPU"], "no GPU"),
        ("AUTOO", ["CPU"], "no AUTOO"),
        ("GPU", ["GPU.0", "GPU.1"], None),
        ("GPU.0", ["GPU"], None),
        ("AUTO", ["CPU"], None),
        ("AUTO:-GPU", ["CPU"], None),
        ("BATCH:CPU(4)", ["CPU"], None),
    ],
)
def test_devices(asked, present, absent):
    found = absent_device(asked, present)
    assert absent in found if absent else found is None


def test_a_genai_that_is_too_old_is_no_incompatibility(tmp_path):
    project = Project(tmp_path, "def test_a(): differ()")
    project.install("openvino_genai", "2024.4.0.0")
    run = project.run()
    assert (run.status, run.result.tests) == (3, [])
    assert "the oldest that can is 2025.0" in run.result.problems[0]


@posix
@pytest.mark.parametrize(
    ("tests", "conftest", "status"),
    [
        ("def test_a(): import openvino_genai; agree()", "", 1),
        ("def test_a(): pytest.importorskip('openvino_genai'); agree()", "", 1),
        ("from openvino_genai import NAME\ndef test_a(): agree()", "", 3),
        ("def test_a(): agree()", "import openvino_genai", 4),
    ],
    ids=["test", "importorskip", "module", "conftest"],
)
def test_the_cells_genai_cannot_be_imported_under_another_runtime(
    tmp_path, tests, conftest, status
):
    project = Project(tmp_path, tests, runtime="2026.3.0.0")
    project.write("conftest.py", conftest)
    project.write("site/openvino_genai.py", "NAME = 'own'")
    project.write("python", f'#!/bin/sh\nexec "{sys.executable}" "$@"')
    (tmp_path / "python").chmod(0o755)
    run = project.run("--runtime-python=./python")
    assert (run.status, "in_runtime" in run.output) == (status, True)


def test_the_cells_genai_can_be_imported_where_it_is_under_test(tmp_path):
    project = Project(tmp_path, "def test_a(): import openvino_genai; agree()")
    (tmp_path / "site" / "openvino_genai").mkdir()
    assert project.run().status == 0
