import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from command_line import COMMAND, cli
from msgspec.structs import replace
from tiny_world import PYTHON

from genai_compat.environments.building import build
from genai_compat.environments.resolution import lock_of
from genai_compat.errors import CouldNotTest
from genai_compat.matrix.spec import Spec


@pytest.fixture
def spec(index):
    index.publish("base", "1.0")
    index.publish("top", "1.0", "base")
    return Spec(name="small", python=PYTHON, requirements=("top",))


def says(environment, code):
    command = [environment.python, "-c", code]
    return subprocess.check_output(command, env=environment.variables(), text=True).strip()


def source_of(environment):
    return next(environment.python.parents[1].rglob("base/__init__.py"))


def test_a_warm_environment_needs_no_network(index, spec):
    first = build(spec)
    assert first.packages == {"base": "1.0", "top": "1.0"}
    index.status = 500
    index.requests.clear()
    assert (build(spec), index.requests) == (first, [])


def test_a_locked_cell_ignores_newer_releases(locked):
    assert build(locked.cells[0].spec).packages["nncf"] == "2.0"


@pytest.mark.parametrize(
    "change",
    [
        # In place, so that the file in uv's cache changes with it.
        lambda source: source.write_text("VERSION = '6.6'\n"),
        lambda source: source.unlink(),
        lambda source: (source.parents[1] / "sitecustomize.py").write_text(
            "import base; base.VERSION = '6.6'"
        ),
    ],
    ids=["edited", "removed", "added"],
)
def test_a_change_by_hand_is_undone(spec, change):
    change(source_of(build(spec)))
    assert says(build(spec), "import base; print(base.VERSION)") == "1.0"
    assert says(build(replace(spec, name="other")), "import base; print(base.VERSION)") == "1.0"


def test_code_paths_stay_out_and_settings_pass(spec, tmp_path, monkeypatch):
    (tmp_path / "leak").mkdir()
    (tmp_path / "leak/base.py").write_text("VERSION = 'leaked'")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "leak"))
    for name in ("LD_LIBRARY_PATH", "PYTEST_ADDOPTS", "PYTHONOPTIMIZE", "HF_HUB_OFFLINE"):
        monkeypatch.setenv(name, "1")
    environment = build(spec)
    variables = environment.variables()
    assert says(environment, "import base; print(base.VERSION, __debug__)") == "1.0 True"
    assert not {"LD_LIBRARY_PATH", "PYTEST_ADDOPTS"} & set(variables)
    assert variables["HF_HUB_OFFLINE"] == variables["OPENVINO_TELEMETRY_OPTOUT"] == "1"


def test_a_new_environment_borrows_bytecode(spec):
    says(build(spec), "import base")
    assert list(source_of(build(replace(spec, name="other"))).parent.glob("__pycache__/*.pyc"))


def test_one_lock_serves_the_cpu_build_of_torch(index):
    index.publish("cuda", "1.0")
    index.publish("torch", "2.8.0", "cuda")
    spec = Spec(name="cpu", python=PYTHON, requirements=("torch==2.8.0",))
    assert "cuda==1.0" in lock_of(spec)
    index.publish("torch", "2.8.0+cpu")
    shutil.rmtree(os.environ["UV_CACHE_DIR"])
    assert build(spec).packages == {"torch": "2.8.0+cpu"}
    index.publish("stray", "1.0")
    index.publish("torch", "2.8.0+xpu", "stray")
    shutil.rmtree(os.environ["UV_CACHE_DIR"])
    with pytest.raises(CouldNotTest, match="its lock does not hold: stray"):
        build(replace(spec, name="xpu"))


def test_a_missing_python_is_an_error_with_the_remedy(spec):
    with pytest.raises(CouldNotTest, match=r"uv python install 3\.99"):
        build(replace(spec, python="3.99"))


def test_two_builds_at_once_share_one_environment(spec):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(build, [spec, spec])
    assert first == second
    assert says(first, "import top; print(top.VERSION)") == "1.0"


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_a_killed_install_leaves_no_process_and_the_next_one_works(index, matrix, name):
    assert cli("lock", "--matrix", matrix.path).returncode == 0
    arguments = ["run", "--install-only", f"--matrix={matrix.path}"]
    index.wheel_asked_for.clear()
    index.serving_wheels.clear()
    variables = os.environ | {"UV_NO_CACHE": "1"}
    with subprocess.Popen([*COMMAND, *arguments], env=variables, start_new_session=True) as run:
        assert index.wheel_asked_for.wait(60)
        family = psutil.Process(run.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if name == "SIGINT" else os.kill)(run.pid, getattr(signal, name))
    assert run.returncode != 0
    _, alive = psutil.wait_procs(family, timeout=60)
    assert family
    assert not alive
    index.serving_wheels.set()
    assert cli(*arguments).returncode == 0
