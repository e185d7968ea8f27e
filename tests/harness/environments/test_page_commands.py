"""A command that is copied from the page runs in a shell."""

import subprocess
from pathlib import Path

from browsing import chromium, copied_command, opened, square
from command_line import cli, results

TESTS = """\
import pytest

@pytest.mark.parametrize("word", ["right", "it's $HOME & more", "wrong"])
def test_word(word):
    assert word == "right"
"""


def test_the_copied_command_reruns_that_test_in_that_cell(runnable):
    Path("test_own.py").write_text(TESTS)
    assert (
        cli("run", runnable, "--transformers=5.2.0", "--out=first", "--", "test_own.py").returncode
        == 1
    )
    assert cli("report", "first", "--format=html", "--out=report.html").returncode == 1
    with chromium() as browser, opened(browser, Path("report.html").absolute()) as page:
        square(page, "2 tests: mismatch").click()
        page.get_by_label("Filter tests").fill("HOME")
        command = copied_command(page.locator("#tests"), "Rerun")
    assert subprocess.run(["sh", "-c", command], check=False).returncode == 1
    (again,) = results().values()
    assert again["cell"] == "transformers-5.2.0"
    outcomes = {test["id"]: test["outcome"] for test in again["tests"]}
    assert outcomes == {"test_own.py::test_word[it's $HOME & more]": "mismatch"}
