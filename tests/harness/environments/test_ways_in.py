"""nox, tox and the wheel all offer the cells of the one matrix."""

import json
import subprocess
import sys
import zipfile

import nox.project
from hatchling.builders.wheel import WheelBuilder

from genai_compat.matrix.declared import load_matrix
from genai_compat.paths import PROJECT

CELLS = load_matrix().cells


def tool(*words):
    command = [sys.executable, "-m", *map(str, words)]
    return subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=False)


def nox_sessions(*words):
    listed = tool("nox", "--script-mode=none", "--list", "--json", *words)
    return [each["session"] for each in json.loads(listed.stdout)]


def test_bare_nox_runs_one_cell_and_a_tag_runs_its_cells():
    assert nox_sessions() == ["tests(transformers='5.5.0')"]
    tagged = [cell.mix.transformers for cell in CELLS if "pr" in cell.tags]
    assert nox_sessions("-t", "pr") == [f"tests(transformers='{each}')" for each in tagged]


def test_the_noxfile_brings_in_what_the_project_declares():
    script = set(nox.project.load_toml(PROJECT / "noxfile.py")["dependencies"])
    declared = nox.project.load_toml(PROJECT / "pyproject.toml")["project"]["dependencies"]
    assert {line for line in script if not line.startswith("nox")} == set(declared)


def test_tox_has_the_same_cells_and_no_others(tmp_path):
    listed = tool("tox", "list", "--no-desc", "--workdir", tmp_path).stdout.split()
    assert sorted(listed) == sorted(cell.name for cell in CELLS)
    assert tool("tox", "-e", "transformers", "--workdir", tmp_path).returncode != 0


def test_the_wheel_needs_no_checkout(tmp_path):
    (built,) = WheelBuilder(str(PROJECT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(built) as archive:
        archive.extractall(tmp_path)
    bundled = tmp_path / "genai_compat/bundled"
    for name in ("pytest.ini", "conftest.py", "tests/llm", "matrices/known_issues.toml"):
        assert (bundled / name).exists()
    assert not (bundled / "tests/harness").exists()
    check = "from genai_compat import cli, paths; print(paths.PROJECT); cli.main()"
    output = subprocess.check_output([sys.executable, "-c", check, "lock", "--check"], cwd=tmp_path)
    assert b"bundled" in output
