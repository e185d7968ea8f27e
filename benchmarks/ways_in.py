"""Times the quick commands, and one cached test through each way in. Best of three.

Usage, in a checkout with nox and tox-uv installed: python benchmarks/ways_in.py
"""

import shlex
import subprocess
import tempfile
import time

TEST = "tests/llm/test_greedy.py::test_greedy[llama-stateful]"
REPEATS = 3


def seconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def main(out: str) -> None:
    install = ["genai-compat", "run", "--install-only"]
    python = subprocess.check_output(install, text=True).strip()
    one = [f"--out={out}", TEST]
    commands = {
        "pytest, one test": [python, "-m", "pytest", TEST],
        "genai-compat run, one test": ["genai-compat", "run", one[0], "--", TEST],
        "nox, one test": ["nox", "--", *one],
        "tox, one test": ["tox", "-e", "transformers-5.5.0", "--", *one],
    }
    quick = ("--help", "list", "lock --check", "cache info")
    lines = ("nox -l", "tox list", *(f"genai-compat {words}" for words in quick))
    for name, command in (commands | {line: shlex.split(line) for line in lines}).items():
        print(f"{min(seconds(command) for _ in range(REPEATS)):6.2f} s  {name}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
