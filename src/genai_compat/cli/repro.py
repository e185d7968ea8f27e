"""`genai-compat repro`"""

import logging
import sys
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option
from uv import find_uv_bin

from genai_compat.cli.options import CellOptions, MatrixFile
from genai_compat.cli.output import OutFile, deliver, refuse_overwriting
from genai_compat.environments import processes
from genai_compat.environments.building import Environment, build
from genai_compat.environments.leases import lease
from genai_compat.environments.script_metadata import metadata
from genai_compat.errors import BadInput, CouldNotTest
from genai_compat.matrix.declared import matrix_files
from genai_compat.matrix.spec import GENAI, OPTIMUM_INTEL, TRANSFORMERS
from genai_compat.redaction import redact
from genai_compat.repro import failures
from genai_compat.repro.drafts import Draft, Drafts
from genai_compat.results.format import Result
from genai_compat.results.runs import read_runs, require_some
from genai_compat.running.suite import RunPlan, run_suite
from genai_compat.running.targets import find_targets

log = logging.getLogger(__name__)

_OUTPUT_SHOWN = 2000


def command(
    source: Annotated[Path, Argument(metavar="RESULT", help="A result file, or a folder of them.")],
    test: Annotated[
        str,
        Argument(
            metavar="TEST", help="A failing test's id, a part of it, or a known issue's name."
        ),
    ],
    out: OutFile = None,
    matrix: MatrixFile = None,
    ov_config: Annotated[
        str | None, Option(metavar="JSON", help="OpenVINO properties. Default: the run's.")
    ] = None,
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Run the model's own code, if the run did.")
    ] = False,
) -> None:
    """Write a standalone script that shows a test's failure, for an upstream report."""
    refuse_overwriting(out, source, *matrix_files(matrix))
    runs = require_some(read_runs(source), source)
    refuse_overwriting(out, *(run.path for run in runs))
    failed = failures.choose(runs, test)
    result, argument = failed.result, failures.pytest_argument(failed.record, test)
    with lease() as scratch:
        written = scratch / "drafts.json"
        recording = ("-p", "genai_compat.repro.recording", f"--repro-drafts={written}")
        plan = RunPlan(
            out=scratch,
            device=failures.device_of(result),
            ov_config=ov_config or failures.ov_config_of(result),
            no_known_issues=True,
            test_options=failures.options_of(result, trust_remote_code=trust_remote_code),
            pytest_arguments=(*recording, f"--basetemp={scratch / 'tmp'}", "-q", argument),
        )
        (target,) = find_targets(_cell_of(result, matrix).choice())
        run = run_suite(target.cell, target.runtimes[0], plan, sys.stderr.buffer)
        again = run.result.tests if run.result else []
        seen = [(each.outcome, each.stage, each.machine_trouble) for each in again]
        if seen != [(failed.outcome, failed.record.stage, False)] or not written.exists():
            raise CouldNotTest(
                f"{failed.record.id!r} did not fail in the same way here. {run.problem}"
            )
        cell = build(target.cell.spec)
        script = _first_true(msgspec.json.decode(written.read_bytes(), type=Drafts), cell, scratch)
        deliver(metadata(target.cell.spec, cell.packages, scratch) + script, out)


def _cell_of(result: Result, matrix: Path | None) -> CellOptions:
    own, runtime = (
        failures.version_of(each, GENAI) for each in (result.packages, result.runtime_packages)
    )
    if result.runtime and [result.runtime] != runtime:
        raise BadInput(
            "That run used a build of GenAI, and a standalone script can name only releases."
        )
    return CellOptions(
        transformers=failures.version_of(result.packages, TRANSFORMERS),
        optimum_intel=failures.version_of(result.packages, OPTIMUM_INTEL),
        genai=own,
        runtimes=runtime if runtime != own else None,
        candidates=failures.pins_of(result),
        python=next(iter(failures.version_of(result.overrides, "python")), None),
        matrix=matrix,
        ignore_caps="ignore-caps" in result.overrides,
    )


def _first_true(found: Drafts, cell: Environment, scratch: Path) -> str:
    """The first draft that fails as the test did, when it is run."""
    reason = found.refusal
    for draft in found.drafts:
        log.info("Running a script of %d lines, to see that it fails alike", draft.text.count("\n"))
        status, output = _tried(draft, cell, scratch)
        if draft.is_borne_out_by(status, output):
            return draft.text
        reason = f"The last one ended with status {status}:\n{redact(output)[-_OUTPUT_SHOWN:]}"
    raise CouldNotTest(f"No script shows this failure. {reason}")


def _tried(draft: Draft, cell: Environment, scratch: Path) -> tuple[int, str]:
    script, output = scratch / "repro.py", scratch / "output.txt"
    script.write_text(draft.text, encoding="utf-8")
    variables = cell.variables() | {"PYTHONUTF8": "1", "UV": find_uv_bin()}
    with output.open("w+b") as file:
        status = processes.run(
            [cell.python, script], variables, cwd=scratch, stdout=file, stderr=file
        )
        return status, processes.written(file)
