"""`genai-compat repro`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from genai_compat.cli.options import CellOptions, MatrixFile
from genai_compat.cli.output import OutFile, deliver, refuse_overwriting
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, CouldNotTest, suggestion
from genai_compat.files import read_text
from genai_compat.matrix.declared import matrix_files
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS
from genai_compat.results import storage
from genai_compat.results.format import BROKEN, Record, Result
from genai_compat.running.suite import RunPlan, run_suite
from genai_compat.running.targets import find_targets


def command(
    result_file: Annotated[Path, Argument(metavar="RESULT", help="A result file.")],
    test: Annotated[str, Argument(metavar="TEST", help="A failing test's id, or a part of it.")],
    out: OutFile = None,
    matrix: MatrixFile = None,
) -> None:
    """Write a standalone script that shows a test's failure, for an upstream report."""
    refuse_overwriting(out, result_file, *matrix_files(matrix))
    result = storage.load(result_file)
    record = _failure(result, test)
    with lease() as scratch:
        (target,) = find_targets(_cell_of(result, matrix).choice())
        script = scratch / "repro.py"
        recording = ("-p", "genai_compat.repro.recording", f"--repro-script={script}", "-q")
        settings = RunPlan(
            out=scratch,
            device=result.overrides.get("device"),
            ov_config=result.overrides.get("ov-config"),
            no_known_issues=True,
            pytest_arguments=(*recording, record.id),
        )
        run = run_suite(target.cell, target.runtimes[0], settings, sys.stderr.buffer)
        again = run.result.tests if run.result else []
        if [each.outcome for each in again] != [record.observed or record.outcome]:
            raise CouldNotTest(f"{record.id} did not fail in the same way here. {run.problem}")
        deliver(read_text(script), out)


def _failure(result: Result, typed: str) -> Record:
    failures = {
        record.id: record
        for record in result.tests
        # An id from a file is about to become an argument of pytest.
        if (record.observed or record.outcome) in BROKEN and record.id.startswith("tests/")
    }
    matches = [typed] if typed in failures else [name for name in failures if typed in name]
    if len(matches) > 1:
        raise BadInput("\n  ".join([f"{typed!r} is in several failing tests:", *matches]))
    if not matches:
        raise BadInput(f"No failing test has {typed!r} in its id.{suggestion(typed, failures)}")
    return failures[matches[0]]


def _installed(result: Result, package: str) -> list[str]:
    return [result.packages[package]] if package in result.packages else []


def _cell_of(result: Result, matrix: Path | None) -> CellOptions:
    if "with" in result.overrides:
        raise BadInput("That run used --with, and a standalone script can name only releases.")
    own, runtime = result.packages.get(GENAI), result.runtime_packages.get(GENAI)
    return CellOptions(
        transformers=_installed(result, TRANSFORMERS),
        optimum_intel=_installed(result, OPTIMUM_INTEL),
        genai=_installed(result, GENAI),
        runtimes=[runtime] if runtime and runtime != own else None,
        matrix=matrix,
        ignore_caps="ignore-caps" in result.overrides,
    )
