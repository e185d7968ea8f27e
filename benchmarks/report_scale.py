"""Times `report` and `diff` on a whole matrix of made-up results, and the page in a browser.

Usage: python benchmarks/report_scale.py SCRATCH_FOLDER [CELLS]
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

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from genai_compat.results.format import (
    FORMAT,
    Difference,
    Fault,
    Outcome,
    Record,
    ReferenceSummary,
    Result,
)
from genai_compat.results.storage import save

CELLS, TESTS, ARCHITECTURES, TOKENIZERS, KNOWN_ISSUES = 35, 4500, 100, 120, 250
SUITES = ("llm", "vlm", "whisper", "wwb", "image", "speech")
# As in real results, a known issue fails alike in every cell. A new failure never does here.
KNOWN_EVERY, FAILING_SHARE = 7, 0.002
DIFFERENCE = Difference(position=7, prefix="It is", expected=" Paris", actual=" Rome")


def passing(number: int, cell: int) -> Record:
    which, case = number % (ARCHITECTURES + TOKENIZERS), number // (ARCHITECTURES + TOKENIZERS)
    if which < ARCHITECTURES:
        model, suite, file = f"model{which}", SUITES[which % len(SUITES)], "test_generate"
    else:
        model, suite, file = f"shape{which}", "llm", "test_tokenizer_encoding"
    return Record(
        id=f"tests/{suite}/{file}.py::test_against_transformers_{case}[{model}-stateful]",
        outcome=Outcome.PASS,
        suite=suite,
        model=model,
        compared=True,
        reference=ReferenceSummary(digest=f"{(cell + number) // 1000:016}", excerpt="text " * 40),
    )


def record(number: int, cell: int, chance: random.Random) -> Record:
    test = passing(number, cell)
    wrong = replace(test, outcome=Outcome.MISMATCH, fault=Fault.RUNTIME, difference=DIFFERENCE)
    if chance.random() < FAILING_SHARE:
        return replace(wrong, message=f"The outputs part at token {chance.random()}. " * 8)
    if number % KNOWN_EVERY:
        return test
    issue = number // KNOWN_EVERY % KNOWN_ISSUES
    return replace(
        wrong,
        outcome=Outcome.KNOWN,
        observed=Outcome.MISMATCH,
        message=f"The outputs part at token {number}. " * 10,
        known_issue=f"known-issue-{issue}",
        reason=f"GenAI does thing {issue} in another way than transformers. " * 3,
        remedy=f"Do without thing {issue}, or upgrade GenAI. " * 2,
    )


def write_results(folder: Path, cells: int) -> None:
    chance = random.Random(0)
    for cell in range(cells):
        packages = {"transformers": f"5.{cell}.0", **{f"package{n}": "1.0" for n in range(90)}}
        result = Result(
            format=FORMAT,
            cell=f"transformers-5.{cell}.0",
            packages=packages,
            runtime_packages=packages,
            complete=True,
            rerun=f"genai-compat run --transformers 5.{cell}.0",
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
    address = file.resolve().as_uri()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        steps = {
            "open the page": lambda: page.goto(address),
            "open a square": lambda: page.click("td > button"),
            "close it": lambda: page.keyboard.press("Escape"),
            "filter by a model": lambda: page.goto(f"{address}#filter=model7"),
            "filter by a message": lambda: page.goto(f"{address}#filter=thing+77"),
            "clear the filter": lambda: page.goto(f"{address}#"),
        }
        for name, step in steps.items():
            with timed(name):
                step()
                page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


if __name__ == "__main__":
    scratch = Path(sys.argv[1])
    write_results(scratch / "results", int(sys.argv[2]) if sys.argv[2:] else CELLS)
    time_commands(scratch)
    time_page(scratch / "report.html")
