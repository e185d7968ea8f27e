"""Times `report` and `diff` on 300 cells of 1,000 tests, and the page in a browser.

Usage: python benchmarks/report_scale.py SCRATCH_FOLDER
"""

import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from genai_compat.pipelines import SUITES
from genai_compat.results.format import (
    FORMAT,
    Difference,
    Outcome,
    Record,
    ReferenceSummary,
    Result,
)
from genai_compat.results.storage import save

CELLS, TESTS, MODELS = 300, 1000, 50
FAILING_SHARE = 0.02


def record(number: int, cell: int, chance: random.Random) -> Record:
    model, suite = f"model{number % MODELS}", SUITES[number % len(SUITES)]
    test = Record(
        id=f"tests/{suite}/test_generate.py::test_case{number // MODELS}[{model}]",
        outcome=Outcome.PASS,
        suite=suite,
        model=model,
        compared=True,
        seconds=chance.random(),
        reference=ReferenceSummary(digest=f"{(cell + number) // 1000:016}", excerpt="text " * 16),
    )
    if chance.random() < FAILING_SHARE:
        test.outcome = Outcome.MISMATCH
        test.message = f"The outputs part at token {chance.random()}. " * 8
        test.difference = Difference(position=7, prefix="It is", expected=" Paris", actual=" Rome")
    return test


def write_results(folder: Path) -> None:
    chance = random.Random(0)
    for cell in range(CELLS):
        packages = {"transformers": f"5.{cell}.0", **{f"package{n}": "1.0" for n in range(90)}}
        result = Result(
            format=FORMAT,
            cell=f"transformers-5.{cell}.0",
            packages=packages,
            runtime_packages=packages,
            complete=True,
            tests=[record(number, cell, chance) for number in range(TESTS)],
        )
        save(result, folder)


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - start:.2f} s")


def _child_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def time_commands(scratch: Path) -> None:
    results = scratch / "results"
    commands = {
        "terminal": ["report", results],
        "markdown": ["report", results, "--format=markdown"],
        "html": ["report", results, "--format=html"],
        "diff": ["diff", results, results],
    }
    for name, arguments in commands.items():
        out = scratch / f"report.{name}"
        before = _child_seconds()
        with timed(name):
            subprocess.run([sys.executable, "-m", "genai_compat", *arguments, "--out", out])
        cpu = _child_seconds() - before
        print(f"  {cpu:.1f} s of CPU, {out.stat().st_size:,} bytes")


def time_page(file: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        steps = {
            "open the page": lambda: page.goto(file.resolve().as_uri()),
            "open a square": lambda: page.click("td > button"),
            "close it": lambda: page.keyboard.press("Escape"),
            "filter": lambda: page.fill("#text", "model7"),
        }
        for name, step in steps.items():
            with timed(name):
                step()
                page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


if __name__ == "__main__":
    scratch = Path(sys.argv[1])
    write_results(scratch / "results")
    time_commands(scratch)
    time_page(scratch / "report.html")
