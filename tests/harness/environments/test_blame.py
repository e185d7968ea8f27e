"""`genai-compat blame`, on tiny releases and on files as people have them."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from command_line import COMMAND, cli
from tiny_index import wheel
from tiny_world import PYTHON

from genai_compat.bisecting.snapshots import read_listing, read_snapshot
from genai_compat.errors import BadInput


def blame(good, bad, code):
    for name, lines in (("good.txt", good), ("bad.txt", bad)):
        Path(name).write_bytes("\r\n".join(lines).encode("utf-16"))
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
    good = ["addon==1", "engine==1+cpu", "kernels==1", "other==1", link, "distro-info===1.1build1"]
    bad = ["addon==3", "engine==3+cpu", "kernels==3", "other==3", link]
    found = blame(good, bad, "import engine; assert engine.VERSION == '1'")
    assert (found["packages"], found["companions"]) == (["engine"], ["addon", "kernels"])
    assert (found["release"]["before"], found["release"]["after"]) == ("1", "2")
    assert len(found["notes"]) == 4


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


@pytest.mark.skipif(os.name == "nt", reason="POSIX shell")
def test_a_list_may_come_from_a_pipe(index):
    index.publish("base", "1")
    index.publish("base", "2", files={"base/__init__.py": "1 / 0"})
    words = shlex.join([*COMMAND, "blame", "--json", "--command=python -c 'import base'"])
    line = f"{words} --good <(echo base==1) --bad <(echo base==2)"
    assert json.loads(subprocess.check_output(["bash", "-c", line]))["packages"] == ["base"]


def test_cells_and_results_serve_as_files(locked):
    cell = read_snapshot("transformers-5.1.0", locked, PYTHON)
    result = {"format": 1, "cell": "x", "packages": cell.versions, "runtime_packages": {}}
    Path("result.json").write_text(json.dumps(result | {"tests": []}))
    assert cell.versions["transformers"] == "5.1.0"
    assert read_snapshot("result.json", locked, PYTHON) == cell
    assert read_listing("5.2.0", locked).python == PYTHON
    with pytest.raises(BadInput, match="Did you mean"):
        read_snapshot("transformer-5.1.0", locked, PYTHON)
