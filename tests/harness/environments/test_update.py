import datetime
import json
import shutil
from pathlib import Path

import pytest
from command_line import cli
from tiny_world import MATRIX, publish_genai, write_matrix

from genai_compat.matrix.declared import load_matrix
from genai_compat.matrix.proposals import proposals

DAY = datetime.date(2025, 12, 1)


def apply(proposal):
    proposal.path.write_text(list(proposal.texts())[-1])


def test_new_releases_become_new_cells_once_they_have_cooled_off(index, matrix):
    index.publish("transformers", "5.11.0", date="2025-12-02")
    index.publish("transformers", "5.12.0rc1")
    found = list(proposals(matrix, DAY))
    assert [each.title for each in found] == ["transformers 5.1.1", "transformers 5.10.0"]
    for proposal in found:
        apply(proposal)
    cells = load_matrix(matrix.path).cells
    assert {cell.mix.transformers: sorted(cell.tags - {"runtimes"}) for cell in cells} == {
        "5.1.0": ["core", "pr"],
        "5.1.1": ["edge"],
        "5.2.0": ["edge"],
        "5.10.0": ["edge", "pr"],
    }
    assert matrix.path.read_text().startswith(MATRIX.splitlines()[0])
    assert matrix.path.read_text().count("[[companions]]") == 1


def test_a_release_beyond_the_cap_can_get_the_newest_exporter_to_itself(index, matrix):
    index.publish("optimum-intel", "2.1.0", date="2025-08-01")
    companions, _, cell = proposals(matrix, DAY)
    apply(cell)
    exporters = [cell.mix.optimum_intel for cell in load_matrix(matrix.path).cells]
    assert exporters == ["2.0.0", "2.0.0", "2.1.0"]
    apply(companions)
    assert {cell.mix.optimum_intel for cell in load_matrix(matrix.path).cells} == {"2.1.0"}


@pytest.mark.parametrize(
    ("test", "verdict", "status"),
    [
        ("def test_it(): assert True", "added", 0),
        (
            "@pytest.mark.models(SMOLLM2)\ndef test_it(recipe): assert not recipe.is_tiny",
            "added",
            0,
        ),
        (
            "def test_it(request): assert request.config.option.quick",
            "left out. transformers-5.1.1 does not",
            1,
        ),
        (
            "@pytest.mark.transformers_lower_v5\ndef test_it(): pass",
            "could not be tested. GenAI was not examined",
            3,
        ),
    ],
    ids=["passes", "has-no-quick-tier", "fails-whole", "all-unsupported"],
)
def test_the_quick_tier_proposes_and_the_whole_cell_accepts(
    runnable, tmp_path, test, verdict, status
):
    shutil.copytree(Path(runnable.partition("=")[2]).with_name("locks"), "locks")
    path = write_matrix(tmp_path)
    path.symlink_to(path.rename(tmp_path / "linked.toml"))
    imports = "import pytest\nfrom genai_compat.models.real import SMOLLM2\n"
    Path("test_own.py").write_text(imports + test)
    done = cli("update", "--matrix", path, "--", "test_own.py")
    assert done.returncode == status
    assert f"transformers 5.1.1: {verdict}" in done.stdout
    assert ("5.1.1" in path.read_text()) == (verdict == "added")
    assert path.is_symlink()
    assert cli("lock", "--check", "--matrix", path).returncode == 0


@pytest.mark.parametrize("command", [["update"], ["lock"], ["run", "--transformers=5.1.1"]])
def test_an_index_without_upload_times_is_named_as_the_cause(index, matrix, command):
    index.forget_upload_times()
    done = cli(*command, "--matrix", matrix.path)
    assert (done.returncode, "gives no upload times" in done.stderr) == (3, True), done.stderr
    assert "nearest" not in done.stderr


def test_update_adds_a_runtime_and_no_cell_that_was_not_seen_to_pass(index, locked):
    """These stand-ins install, but cannot run the suite."""
    publish_genai(index, "2025.3.0", "2025-10-01")
    done = cli("update", "--matrix", locked.path)
    assert done.returncode == 3
    assert "runtime 2025.3.0.0: added" in done.stdout
    assert "transformers 5.10.0: left out. Cannot resolve" in done.stdout
    assert locked.path.read_text() == MATRIX
    assert cli("lock", "--check", "--matrix", locked.path).stdout == "5 locks are up to date.\n"


def test_deferred_trials_are_the_cells_that_the_edits_changed(locked):
    done = cli("update", "--matrix", locked.path, "--defer-trials=trials.json")
    assert (done.returncode, "transformers 5.1.1: added" in done.stdout) == (0, True), done.stderr
    (job,) = json.loads(Path("trials.json").read_bytes())["include"]
    assert (job["name"], job["args"][-2:]) == ("transformers-5.1.1", ["--transformers", "5.1.1"])
    assert not Path("results").exists()
