"""`genai-compat bisect`, on tiny releases and a real repository."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import cli
from programs import program
from tiny_index import wheel

from genai_compat.bisecting.builds import between, in_folder, published

WORKS, BROKEN = "def check(): pass", "def check(): raise ValueError('no')"
PROBE = ["--command", "echo x >> probes.log; python -c 'import lib; lib.check()'"]
# It needs no build tools, so the index can stay empty.
BACKEND = """\
import tarfile, pathlib
def build_sdist(folder, settings=None):
    with tarfile.open(f"{folder}/lib-9.tar.gz", "w:gz") as archive:
        for file in ("pyproject.toml", "backend.py", "lib.py"):
            archive.add(file, f"lib-9/{file}")
    return "lib-9.tar.gz"
def build_wheel(folder, settings=None, metadata=None):
    files = {"lib.py": pathlib.Path("lib.py").read_text()}
    return wheel(pathlib.Path(folder), "lib", "9", files=files).name
"""


def publish(index, version, source, *requires, **details):
    index.publish("lib", version, *requires, files={"lib.py": source}, **details)


def bisect(*arguments, package="lib"):
    done = cli("bisect", package, "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def probes():
    return len(Path("probes.log").read_text().split())


def test_an_interrupted_search_resumes_and_says_what_else_moved(index):
    index.publish("helper", "1.0")
    index.publish("helper", "2.0")
    for minor in range(6):
        source, needs = (WORKS, "helper<2") if minor < 3 else (BROKEN, "helper>=2")
        publish(index, f"1.{minor}", source, needs, date=f"2024-02-0{minor + 1}")
    interrupt = "if [ $(cat probes.log | wc -l) = 3 ] && mkdir once; then kill -INT $PPID $$; fi"
    arguments = ["--good=v1.0", "--bad=1.5", "--command", f"{interrupt}; {PROBE[1]}"]
    assert cli("bisect", "lib", *arguments).returncode == 130
    found = bisect(*arguments)
    assert (found["before"], found["after"], found["skipped"], probes()) == ("1.2", "1.3", [], 4)
    assert found["also_changed"] == {"helper": ["1.0", "2.0"]}
    assert all(text in found["markdown"] for text in ("2024-02-04", "ValueError: no", "helper"))
    assert not list(Path(os.environ["GENAI_COMPAT_CACHE"], "searches").iterdir())


def test_only_the_same_failure_is_bad_and_a_scan_shows_every_change(index):
    publish(index, "1", WORKS)
    publish(index, "2", WORKS, "absent")
    publish(index, "3", "raise ValueError('no')")
    publish(index, "4", "import os\ndef check(): os._exit(7)")
    publish(index, "5", BROKEN.replace("no", "other words"))
    publish(index, "6", WORKS)
    publish(index, "7", BROKEN)
    found = bisect("--good=1", "--bad=7", "--all", *PROBE)
    assert found["skipped"] == found["untested_between"] == ["2", "3", "4"]
    changes = [(each["before"], each["after"], each["kind"]) for each in found["changes"]]
    assert changes == [("1", "5", "regression"), ("5", "6", "fix"), ("6", "7", "regression")]


def test_yanked_releases_and_pre_releases_have_to_be_asked_for(index):
    for version in ("1", "2rc1", "2", "3"):
        publish(index, version, WORKS, yanked=version == "2")
    known = published("lib")
    assert between(known, known[-1], known[0]) == [known[0], known[-1]]
    assert between(known, known[0], known[-1], pre=True, yanked=True) == known


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--good=2", "--bad=1", *PROBE], 2, "swap"),
        (["--good=1", "--bad=2", "--command", "exit 125"], 3, "125"),
        (["--good=1", "--bad=2", "--repeat=2", "--command", "mkdir once"], 3, "flaky"),
        (["--good=1", "--bad=3", *PROBE], 2, "no wheel of 3"),
        (["--good=1", "--bad=2"], 2, "one probe"),
    ],
)
def test_ends_that_prove_nothing_are_refused(index, arguments, status, cause):
    publish(index, "1", WORKS)
    publish(index, "2", BROKEN)
    done = cli("bisect", "lib", "--json", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr


def test_each_nightly_wheel_comes_with_those_of_its_night(index):
    for night in (1, 2, 3):
        source = WORKS if night < 3 else BROKEN
        wheel(Path("nightly"), "core", f"2.0.dev{night}")
        wheel(Path("nightly"), "lib", f"2.0.dev{night}", "core", files={"lib.py": source})
    assert [len(build.wheels) for build in in_folder("lib", Path("nightly"), "3.11")] == [2] * 3
    found = bisect("--good=2.0.dev1", "--bad=2.0.dev3", "--wheels=nightly", *PROBE)
    assert (found["before"], found["after"]) == ("2.0.dev2", "2.0.dev3")
    assert found["also_changed"] == {"core": ["2.0.dev2", "2.0.dev3"]}


def test_genai_is_probed_beside_one_cell_and_only_telling_tests_count(runnable):
    Path("test_own.py").write_text(
        "def test_always(): assert False\n"
        "def test_it(request): assert '2025.1' not in request.config.option.runtime_python\n"
    )
    arguments = ["--good=2025.2", "--bad=2025.1", runnable, "--", "test_own.py"]
    found = bisect(*arguments, package="openvino-genai")
    assert (found["before"], found["after"], found["kind"]) == ("2025.1.0.0", "2025.2.0.0", "fix")
    assert set(found["also_changed"]) == {"openvino (runtime)", "openvino-tokenizers (runtime)"}
    assert "test_always" not in found["markdown"]


def test_the_closing_lines_find_the_commit_of_a_fix(index, tmp_path):
    publish(index, "1", BROKEN)
    publish(index, "2", WORKS)
    clone = tmp_path / "the clone"
    clone.mkdir()
    maker = Path(__file__).with_name("tiny_index.py").read_text().partition("class Index")[0]
    (clone / "backend.py").write_text(maker.replace("from packaging", "# ") + BACKEND)
    (clone / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )

    def git(*words):
        command = [program("git"), "-c", "user.name=A", "-c", "user.email=a@example.org", *words]
        return subprocess.run(command, cwd=clone, check=True, capture_output=True, text=True).stdout

    git("init")
    for name, source in {"v1": BROKEN, "still": BROKEN, "fix": WORKS, "v2": WORKS}.items():
        (clone / "lib.py").write_text(f"{source}  # {name}\n")
        git("add", ".")
        git("commit", "-m", name)
        git("tag", name)
    lines = bisect("--good=2", "--bad=1", *PROBE)["markdown"].splitlines()[-2:]
    define = f'exec "{sys.executable}" -m genai_compat "$@"'
    (tmp_path / "genai-compat").write_text(f"#!/bin/sh\n{define}\n")
    (tmp_path / "genai-compat").chmod(0o755)
    variables = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run("\n".join(lines), shell=True, cwd=clone, env=variables, check=True)
    assert git("rev-parse", "refs/bisect/fixed") == git("rev-parse", "fix")
