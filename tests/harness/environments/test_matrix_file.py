import json
import re

import pytest
from command_line import cli
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version
from tiny_world import MATRIX, RUNTIMES, write_matrix

from genai_compat.errors import BadInput
from genai_compat.matrix.declared import load_matrix
from genai_compat.matrix.typed import means, parse_requirement

COMPANIONS = MATRIX[MATRIX.index("[[companions]]") :]


def test_the_declared_cells_cover_each_minor_from_4_40():
    matrix = load_matrix()
    core = [Version(cell.mix.transformers) for cell in matrix.cells if "core" in cell.tags]
    minors = [*((4, minor) for minor in range(40, 58)), *((5, minor) for minor in range(6))]
    assert [version.release[:2] for version in core] == minors
    assert matrix.default.name == "transformers-5.5.0"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<5.3", "<5.2", "cell 2: no range of companions holds 5.2.0"),
        (COMPANIONS, COMPANIONS + COMPANIONS.replace(">=5.1,<5.3", ">=5.2.5"), "overlap"),
        (COMPANIONS, COMPANIONS + COMPANIONS.replace(">=5.1,<5.3", ">=6"), "no cell uses"),
        ('"5.2.0"', '"v5.1.0"', "transformers-5.1.0 is declared 2 times"),
        ('"5.2.0"', "5.10", "'5.10' is not one release"),
        ('"5.2.0"', '"../../x"', "is not a version"),
        ('"5.2.0"', '"main"', "is not a version"),
        (">=5.1,<5.3", "5.1-5.2", "is not a range"),
        ("optimum-intel", "optimum_intel", "Did you mean 'optimum-intel'"),
        ("torch==2.8.0", "torch @ git+file:///repo@main", "can move"),
        ("torch==2.8.0", "--no-index", "is not a requirement"),
        ("torch==2.8.0", "torch\\n--no-index", "is not a requirement"),
        ("torch==2.8.0", "OpenVINO==2025.1.0", "cannot be in `requirements`"),
        ('python = "3', 'python = "--3', "is not a Python version"),
        ('"edge"', '"a b"', "must be one word"),
    ],
)
def test_a_bad_matrix_is_refused_with_the_file_and_the_cause(tmp_path, old, new, message):
    path = write_matrix(tmp_path, MATRIX.replace(old, new))
    with pytest.raises(BadInput, match=re.escape(message)) as caught:
        load_matrix(path)
    assert str(path) in str(caught.value)


def test_an_exporter_must_be_a_declared_release(tmp_path):
    path = write_matrix(tmp_path, runtimes=RUNTIMES.replace('"5.1.0"', '"5.1.1"'))
    with pytest.raises(BadInput, match=r"Did you mean '5\.1\.0'"):
        load_matrix(path)


def test_a_matrix_means_the_same_as_windows_saves_it_and_people_type_it(tmp_path):
    path = write_matrix(tmp_path)
    plain = load_matrix(path)
    typed = MATRIX.replace('"5.1.0"', '" v5.1.0"').replace("edge", "Edge").replace(".2.0.0", ".2.0")
    typed = re.sub(r'python = "(.*)"', r"python = \1", typed)
    path.write_text(typed, encoding="utf-8-sig", newline="\r\n")
    assert load_matrix(path) == plain


@given(st.integers(0, 120), st.integers(0, 120), st.integers(0, 9))
def test_two_parts_mean_that_minor_only(typed, minor, patch):
    assert means(Version(f"5.{typed}"), f"5.{minor}.{patch}") == (typed == minor)


@given(st.text("ab-=<;@#1. \n\r\\'[]"))
def test_no_requirement_becomes_an_option_or_a_second_line(text):
    try:
        line = str(parse_requirement(text, "test"))
    except BadInput:
        return
    assert line[0].isalnum()
    assert len(line.splitlines()) == 1


def test_list_gives_json():
    cells = json.loads(cli("list", "--json", "--tag", "PR").stdout)
    assert {"name": "transformers-5.5.0", "transformers": "5.5.0"}.items() <= cells[2].items()


def test_github_gets_one_job_for_an_exporter_and_all_of_its_runtimes(tmp_path):
    option = f"--matrix={write_matrix(tmp_path)}"
    (line,) = cli("list", "--github", "--all", "--tag=runtimes", option).stdout.splitlines()
    runtimes = ["--runtime", "own", "--runtime", "2025.1.0.0", "--runtime", "2025.2.0.0"]
    assert json.loads(line)["include"] == [
        {"name": "transformers-5.1.0", "args": [option, "--transformers", "5.1.0", *runtimes]},
        {"name": "transformers-5.2.0", "args": [option, "--transformers", "5.2.0"]},
    ]


def test_more_jobs_than_github_takes_are_refused(tmp_path):
    many = "".join(f'{{ transformers = "5.1.{patch}" }},' for patch in range(1, 256))
    path = write_matrix(tmp_path, MATRIX.replace("cells = [", f"cells = [{many}"))
    done = cli("list", "--github", "--matrix", path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "257 cells" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("list --tag egde", "Did you mean 'edge'"),
        ("list --matrix absent.toml", "Cannot read"),
        ("run --suite wisper", "Did you mean 'whisper'"),
        ("run --transformers five", "is not a version"),
        ("run --all --transformers 5.5", "do not go with"),
        ("run --ov-config [1]", "not a JSON object"),
        ("run --runtime nowhere", "not a GenAI version, a wheel or a folder"),
        ("run --with ./nowhere", "does not exist"),
        ("run --with=--no-index", "is not a requirement"),
        ("run --python 3.9", "from 3.11 on"),
        ("run --find-links .", "only serve --with and --runtime"),
        ("cache prune --limit 20", "not a size with a unit"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(index, arguments, message):
    done = cli(*arguments.split())
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr
