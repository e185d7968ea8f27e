"""`genai-compat blame`, on tiny releases and on files as people have them."""

import json
from pathlib import Path

import pytest
from command_line import cli
from tiny_index import wheel
from tiny_world import PYTHON

from genai_compat.bisecting.snapshots import Link, parse_freeze, read_snapshot, stated_python
from genai_compat.errors import BadInput


def blame(good, bad, code):
    for name, lines in (("good.txt", good), ("bad.txt", bad)):
        Path(name).write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    command = f'python -c "{code}"'
    done = cli("blame", "--good=good.txt", "--bad=bad.txt", "--json", "--command", command)
    assert done.returncode == 0, done.stderr
    assert "s3cret" not in done.stdout + done.stderr
    return json.loads(done.stdout)


def test_the_culprit_is_told_from_what_it_pins_and_narrowed_to_its_release(index):
    for number in "123":
        index.publish("engine", number, f"kernels=={number}")
        index.publish("addon", number, f"engine=={number}")
        index.publish("kernels", number)
        index.publish("other", number)
    link = f"private @ {index.url.replace('://', '://me:s3cret@')}/private.zip"
    good = ["addon==1", "engine==1+cpu", "kernels==1", "other==1", link]
    bad = ["addon==3", "engine==3+cpu", "kernels==3", "other==3", link]
    found = blame(good, bad, "import engine; assert engine.VERSION == '1'")
    assert (found["packages"], found["companions"]) == (["engine"], ["addon", "kernels"])
    assert (found["release"]["before"], found["release"]["after"]) == ("1", "2")
    assert len(found["notes"]) == 3


def test_two_changes_that_fail_only_together_one_of_them_a_local_wheel(index):
    index.publish("left", "1")
    index.publish("left", "2")
    index.publish("right", "1")
    local = wheel(Path("dist").absolute(), "right", "2")
    code = "import left, right; assert '1' in (left.VERSION, right.VERSION)"
    found = blame(["left==1", "right==1"], ["left==2", f"right @ {local.as_uri()}"], code)
    assert (found["packages"], found["unproven"], found["release"]) == (["left", "right"], [], None)


def test_packages_that_cannot_be_parted_are_all_named(index):
    for number in "12":
        source = f"import back; assert back.VERSION == '{number}', 'ABI'"
        index.publish("front", number, f"back=={number}", files={"front.py": source})
        index.publish("back", number)
    code = "import front, back; 1 / (back.VERSION == '1')"
    found = blame(["front==1", "back==1"], ["front==2", "back==2"], code)
    assert found["packages"] == ["back", "front"]
    assert found["unproven"]


def test_a_freeze_file_as_pip_and_uv_write_it():
    text = """\
--extra-index-url https://example.org/cpu
# Editable install with no version control (mine==1.0)
-e git+https://example.org/mine.git@abc#egg=My_Own
Typing_Extensions==4.10  # via torch
torch==2.8.0+cpu \\
    --hash=sha256:00 \\
    --hash=sha256:11
numpy @ file:///croot/numpy/work
old==1 ; python_version < "3"
"""
    found = parse_freeze(text, "file", PYTHON)
    assert found.versions == {"typing-extensions": "4.10", "torch": "2.8.0+cpu"}
    assert found.links == (
        Link("git+https://example.org/mine.git@abc#egg=My_Own", "my-own"),
        Link("file:///croot/numpy/work", "numpy"),
    )


@pytest.mark.parametrize("line", ["torch>=2", "torch==2.*", "torch 2.8", "-r more.txt", "A==2"])
def test_a_line_that_is_no_single_version_is_refused_with_its_place(line):
    with pytest.raises(BadInput, match="file, line 2"):
        parse_freeze(f"a==1\n{line}", "file", PYTHON)


def test_cells_and_results_serve_as_files(locked):
    cell = read_snapshot("transformers-5.1.0", locked, PYTHON)
    result = {"format": 1, "cell": "x", "packages": cell.versions, "runtime_packages": {}}
    Path("result.json").write_text(json.dumps(result | {"tests": []}))
    assert cell.versions["transformers"] == "5.1.0"
    assert read_snapshot("result.json", locked, PYTHON) == cell
    assert stated_python("5.2.0", locked) == PYTHON
    with pytest.raises(BadInput, match="Did you mean"):
        read_snapshot("transformer-5.1.0", locked, PYTHON)
