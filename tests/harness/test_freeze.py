"""Lists of packages as tools write them."""

import pytest

from genai_compat.bisecting.freeze import Link, parse_freeze
from genai_compat.errors import BadInput

PYTHON = "3.11"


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


def test_every_line_without_a_release_reaches_the_caller():
    text = """\
transformers @ git+https://example.org/transformers@abc
# Editable Git install with no remote (Optimum_Intel==2.0.dev0)
-e /src/optimum-intel
distro-info===1.1build1
python-debian==0.1.43ubuntu1
six===1.16.0
"""
    found = parse_freeze(text, "file", PYTHON)
    assert found.links == (
        Link("git+https://example.org/transformers@abc", "transformers"),
        Link("/src/optimum-intel", "optimum-intel"),
    )
    assert found.irregular == {"distro-info": "1.1build1", "python-debian": "0.1.43ubuntu1"}
    assert (found.versions, len(found.notes)) == ({"six": "1.16.0"}, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Package Version\n------- -------\nsix     1.16.0", "`pip list`. Give .*`pip freeze`"),
        ('[{"name": "six", "version": "1.16.0"}]', "`pip list`. Give .*`pip freeze`"),
        ("# packages in environment at /env:\nsix  1.16.0  py_0", "conda.*--format=freeze"),
        ("# $ conda create --name <env> --file <this file>\nsix=1.16.0=py_0", "conda.*=freeze"),
        ("@EXPLICIT\nhttps://example.org/six-1.16.0-py_0.conda", "conda.*--format=freeze"),
        ("name: env\ndependencies:\n  - six=1.16.0", "conda.*--format=freeze"),
        ('version = 1\nrevision = 3\n\n[[package]]\nname = "six"', "uv.lock. Give .*`uv export"),
        ("six 1.16.0", "line 1.*Give .*`pip freeze`"),
    ],
    ids=range(8),
)
def test_another_kind_of_list_is_told_what_to_give(text, message):
    with pytest.raises(BadInput, match=message):
        parse_freeze(text, "file", PYTHON)


@pytest.mark.parametrize("marker", ['python_version ~= "x"', '"a" in extras'])
def test_a_marker_that_means_nothing_is_refused(marker):
    with pytest.raises(BadInput, match="line 1: the marker"):
        parse_freeze(f"a==1 ; {marker}", "file", PYTHON)


@pytest.mark.parametrize(
    ("piece", "times", "limit"),
    [
        ("a==1\n", 2_000_000, "200,000 lines"),
        ("a==1\n", 5001, "5,000 packages"),
        ("a \\\n", 100_000, "2,000 characters"),
    ],
    ids=["lines", "packages", "characters"],
)
def test_a_list_past_a_limit_is_refused(piece, times, limit):
    with pytest.raises(BadInput, match=f"limit of {limit}"):
        parse_freeze(piece * times, "file", PYTHON)
