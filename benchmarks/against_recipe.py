"""Times the same cases through this harness and through a virtualenv, pip and optimum-cli.

Usage: python benchmarks/against_recipe.py EMPTY_FOLDER
It needs 15 GB there, on the file system of uv's cache.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from genai_compat.matrix.declared import load_matrix
from genai_compat.matrix.spec import openvino_pins
from genai_compat.telemetry import TELEMETRY_OFF

CASES = Path(__file__).absolute().with_name("recipe")
LOCK = load_matrix().default.spec.lock_file
OTHER_GENAI = "2026.4.0.0"
PYTHON = str(Path("venv", "Scripts" if os.name == "nt" else "bin", "python"))
PIP_INSTALL = [PYTHON, "-m", "pip", "install", "-q", "--no-index", "--find-links=wheels"]
HARNESS = [sys.executable, "-m", "genai_compat", "run"]


def timed(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
    return time.perf_counter() - began


def download() -> None:
    """Neither side is timed on the network."""
    for wanted in (["-r", LOCK], openvino_pins(OTHER_GENAI)):
        timed(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", "wheels", *wanted)
    greedy = "tests/llm/test_greedy.py::test_greedy[smollm2-paged]"
    timed(*HARNESS, f"--runtime={OTHER_GENAI}", "--out=warm-up", "--", greedy)


def through_harness(out: str, *options: str) -> float:
    tests = CASES / "test_with_harness.py"
    return timed(*HARNESS, *options, f"--out={out}", "--", "-q", tests)


def as_usual() -> float:
    alone = ["-c", os.devnull, f"--rootdir={CASES}", "--noconftest", "-p", "no:cacheprovider"]
    return timed(PYTHON, "-m", "pytest", "-q", *alone, CASES / "test_as_usual.py")


def share_checkpoints(out: str) -> int:
    (path,) = Path(out).glob("*.json")
    compared = [test for test in json.loads(path.read_bytes())["tests"] if test["compared"]]
    folders = {test["model"]: test["details"]["checkpoint"] for test in compared}
    Path("checkpoints.json").write_text(json.dumps(folders))
    return len(compared)


def show(work: str, recipe: dict[str, float], harness: float) -> None:
    parts = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in recipe.items())
    total = sum(recipe.values())
    print(
        f"{work}: recipe {total:.0f} s ({parts}), harness {harness:.1f} s, {total / harness:.1f}x"
    )


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(TELEMETRY_OFF)
    download()
    os.environ["GENAI_COMPAT_CACHE"] = str(Path("cache").absolute())
    harness = through_harness("new")
    print(f"{share_checkpoints('new')} comparisons")
    install = timed(sys.executable, "-m", "venv", "venv") + timed(*PIP_INSTALL, "-r", LOCK)
    show("new cell", {"install": install, "tests": as_usual()}, harness)
    harness = through_harness("again", f"--runtime={OTHER_GENAI}")
    install = timed(*PIP_INSTALL, *openvino_pins(OTHER_GENAI))
    show("another GenAI", {"install": install, "tests": as_usual()}, harness)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
