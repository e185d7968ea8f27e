"""Times the same cases through this harness and through a well-tuned suite of the usual kind.

Usage: python benchmarks/against_recipe.py EMPTY_FOLDER
The folder must be on the file system of uv's cache.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from uv import find_uv_bin

from genai_compat.matrix.declared import load_matrix
from genai_compat.matrix.spec import openvino_pins
from genai_compat.telemetry import TELEMETRY_OFF

CASES = Path(__file__).absolute().with_name("recipe")
LOCK = load_matrix().default.spec.lock_file
OTHER_GENAI = "2026.4.0.0"
PYTHON = str(Path("venv", "Scripts" if os.name == "nt" else "bin", "python"))
INSTALL = [find_uv_bin(), "pip", "install", "-q", "--compile-bytecode", f"--python={PYTHON}"]
HARNESS = [sys.executable, "-m", "genai_compat", "run"]


def timed(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
    return time.perf_counter() - began


def download() -> None:
    """Neither side is timed on the network."""
    greedy = "tests/llm/test_greedy.py::test_greedy[smollm2-paged]"
    timed(*HARNESS, f"--runtime={OTHER_GENAI}", "--out=warm-up", "--", greedy)


def through_harness(out: str, *options: str) -> float:
    tests = CASES / "test_with_harness.py"
    return timed(*HARNESS, *options, f"--out={out}", "--", "-q", tests)


def tuned() -> float:
    alone = ["-c", os.devnull, f"--rootdir={CASES}", "--noconftest", "-p", "no:cacheprovider"]
    return timed(PYTHON, "-m", "pytest", "-q", *alone, CASES / "test_tuned.py")


def share_checkpoints(out: str) -> int:
    (path,) = Path(out).glob("*.json")
    compared = [test for test in json.loads(path.read_bytes())["tests"] if test["compared"]]
    folders = {test["model"]: test["details"]["checkpoint"] for test in compared}
    Path("checkpoints.json").write_text(json.dumps(folders))
    return len(compared)


def show(work: str, recipe: dict[str, float], harness: float) -> None:
    parts = ", ".join(f"{name} {seconds:.0f} s" for name, seconds in recipe.items())
    total = sum(recipe.values())
    print(f"{work}: tuned suite {total:.0f} s ({parts})")
    print(f"{work}: harness {harness:.1f} s, {total / harness:.1f}x as fast")


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(TELEMETRY_OFF)
    download()
    os.environ["GENAI_COMPAT_CACHE"] = str(Path("cache").absolute())
    harness = through_harness("new")
    print(f"{share_checkpoints('new')} comparisons")
    install = timed(find_uv_bin(), "venv", "venv") + timed(*INSTALL, "-r", LOCK)
    show("new cell", {"install": install, "tests": tuned()}, harness)
    harness = through_harness("again", f"--runtime={OTHER_GENAI}")
    install = timed(*INSTALL, *openvino_pins(OTHER_GENAI))
    show("another GenAI", {"install": install, "tests": tuned()}, harness)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
