import pytest
from command_line import cli
from tiny_world import MATRIX

from genai_compat.environments.building import build
from genai_compat.errors import BadInput
from genai_compat.matrix import locks


def test_a_lock_holds_the_versions_of_its_date_and_no_address(index, matrix):
    assert cli("lock", "--matrix", matrix.path, UV_RESOLUTION="lowest").returncode == 0
    text = matrix.cells[0].spec.lock_file.read_text()
    assert {"nncf==2.0", "openvino==2025.2.0", "transformers==5.1.0"} <= set(text.split())
    assert "://" not in text


def test_check_finds_each_kind_of_fault_with_no_network(index, locked):
    edited, truncated, missing, windows = (spec.lock_file for spec in locked.specs)
    edited.write_text(edited.read_text().replace("nncf==2.0", "nncf==3.0"))
    truncated.write_text(truncated.read_text()[:-30])
    missing.rename(missing.with_name("old.txt"))
    windows.write_text(windows.read_text(), encoding="utf-8-sig", newline="\r\n")
    index.requests.clear()
    done = cli("lock", "--check", "--matrix", locked.path)
    assert (done.returncode, index.requests) == (2, [])
    named = [path.name in done.stderr for path in (edited, truncated, missing, windows)]
    assert named == [True, True, True, False]
    assert "old.txt belongs to no cell" in done.stderr
    with pytest.raises(BadInput, match="genai-compat lock"):
        build(locked.cells[0].spec)


def test_lock_follows_an_edit_and_removes_only_its_own_files(locked):
    (locked.locks / "notes.txt").write_text("mine")
    lines = [line for line in MATRIX.splitlines() if '"5.2.0"' not in line]
    locked.path.write_text("\n".join(lines).replace("2025-06-01", "2025-10-01"))
    assert cli("lock", "--check", "--matrix", locked.path).returncode == 2
    assert cli("lock", "--matrix", locked.path).returncode == 0
    assert "nncf==3.0" in locks.pins_in(locked.cells[0].spec.lock_file.read_text())
    assert not locked.cells[1].spec.lock_file.exists()
    assert (locked.locks / "notes.txt").exists()
