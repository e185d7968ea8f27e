"""Times one command for several cells against the same cells one by one, and against the first.

Usage: python benchmarks/many_cells.py "5.5.0 5.9 5.12 5.15" [further options of `run`]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(cells: list[str], out: str, options: list[str]) -> float:
    chosen = [f"--transformers={cell}" for cell in cells]
    command = [sys.executable, "-m", "genai_compat", "run", *chosen, f"--out={out}", *options]
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=sys.stderr)
    return time.perf_counter() - began


def main(cells: list[str], options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as out:
        # Fills the store, so that what follows is a rerun.
        timed(cells, out, options)
        alone = [timed([cell], out, options) for cell in cells]
        together = timed(cells, out, options)
        results = [json.loads(path.read_bytes()) for path in Path(out).glob("*.json")]
    tests = [test for result in results for test in result["tests"]]
    shared = sum("shared_with" in test["details"] for test in tests)
    print(f"{len(cells)} cells in one command: {together:.1f} s")
    print(f"{shared} of {len(tests)} tests had their answers from another cell")
    print(f"one by one: {sum(alone):.1f} s, {sum(alone) / together:.1f}x as long")
    print(f"the first alone: {alone[0]:.1f} s; all take {together / alone[0]:.1f}x that")


if __name__ == "__main__":
    main(sys.argv[1].split(), sys.argv[2:])
