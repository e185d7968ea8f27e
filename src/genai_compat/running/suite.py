"""Runs the suite in a cell and reads back its result."""

import datetime
import logging
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from genai_compat import shell
from genai_compat.environments import processes
from genai_compat.environments.building import Environment, build
from genai_compat.environments.leases import lease
from genai_compat.environments.uv import Unresolvable, uv_variables
from genai_compat.errors import CouldNotTest, ExitStatus
from genai_compat.files import read_text, write_atomically
from genai_compat.matrix.cells import Cell, Runtime
from genai_compat.matrix.selection import arguments_for
from genai_compat.redaction import redact, redact_all
from genai_compat.results import storage
from genai_compat.results.format import FORMAT, Outcome, Record, Result, Selection, Stage
from genai_compat.results.order import RunOrder
from genai_compat.results.verdict import exit_status
from genai_compat.running.invocation import invocation, require_tests, write_shim

log = logging.getLogger(__name__)

_PYTEST_USAGE_ERROR = 4
# With one of these, the user asks pytest a question and expects no result.
_QUESTIONS = {"--co", "--collect-only", "--fixtures", "--help", "--markers", "--setup-plan"}


class RunPlan(Struct, frozen=True, kw_only=True):
    """What to run in each cell, and where the results go."""

    out: Path
    suites: tuple[str, ...] = ()
    quick: bool = False
    device: str | None = None
    ov_config: str | None = None
    known_issues: Path | None = None
    no_known_issues: bool = False
    pytest_arguments: tuple[str, ...] = ()
    brief: bool = False
    """Whether pytest shows only its progress, since the caller says what was found."""
    command: tuple[str, ...] = ("run",)
    """The subcommand and its own options, for the result's rerun command."""
    test_options: tuple[str, ...] = ()
    """Options that the tests themselves define."""
    overrides: dict[str, str] = {}
    """What tells this result from others of the same tests in the same cell."""
    shared_answers: Path | None = None
    workers: int = 1
    loads_ahead: bool = False

    def behaviour(self) -> list[str]:
        """The options that `run` and the plugin share, and that a rerun of one test needs."""
        valued = {
            "--device": self.device,
            "--ov-config": self.ov_config,
            "--known-issues": self.known_issues and self.known_issues.absolute(),
        }
        options = [f"{option}={value}" for option, value in valued.items() if value]
        return options + ["--no-known-issues"] * self.no_known_issues


class Execution(Struct, frozen=True, kw_only=True):
    cell: Cell
    runtime: Runtime | None
    status: ExitStatus = ExitStatus.COULD_NOT_TEST
    result: Result | None = None
    """None where pytest stopped before it wrote one."""
    path: Path | None = None
    problem: str = ""
    """What went wrong outside the test process, which has reported all else itself."""
    unresolvable: bool = False

    @property
    def name(self) -> str:
        return self.cell.name + (f" on GenAI {self.runtime.name}" if self.runtime else "")


def run_suite(
    cell: Cell, runtime: Runtime | None, settings: RunPlan, output: processes.Output = None
) -> Execution:
    """Builds the environments and runs pytest, which prints to `output` or else to the terminal."""
    run = Execution(cell=cell, runtime=runtime)
    log.info("Running %s", run.name)
    require_tests(cell.tests)
    with lease() as scratch:
        order = _order(run, settings, scratch)
        options = _plugin_options(settings) + ["--ignore-caps"] * cell.spec.ignore_caps
        # Should this run die before it has a result, an older one must not pass for its own.
        start = _blank_result(order, settings, ignore_caps=cell.spec.ignore_caps)
        is_question = _QUESTIONS.intersection(settings.pytest_arguments)
        if not is_question:
            run = replace(run, path=_save_as_begun(start, settings))
        try:
            inside = build(cell.spec)
            beside = build(runtime.spec) if runtime else None
        except (CouldNotTest, OSError) as error:
            return _not_installed(run, start, settings.out, error)
        options += _order_options(order, inside, beside, scratch)
        pytest = invocation(options, settings.pytest_arguments, cell.tests)
        status = processes.run(
            [inside.python, *pytest.arguments],
            inside.variables() | uv_variables() | {"PYTHONPATH": str(write_shim(scratch))},
            cwd=pytest.folder,
            stdout=output,
            stderr=output,
        )
        if status == 0 and is_question:
            return replace(run, status=ExitStatus.OK)
        run = _finished(run, start, Path(order.receipt), status)
    if run.result and run.path and not cell.spec.lock_file:
        write_atomically(run.path.with_suffix(".lock"), redact(inside.lock))
    if run.result and run.path and runtime and beside and not runtime.spec.lock_file:
        write_atomically(run.path.with_suffix(".runtime.lock"), redact(beside.lock))
    return run


def mark_as_begun(cell: Cell, runtime: Runtime | None, settings: RunPlan) -> None:
    """What `run_suite` does first, for a caller that may be interrupted before that."""
    require_tests(cell.tests)
    if not _QUESTIONS.intersection(settings.pytest_arguments):
        order = _order(Execution(cell=cell, runtime=runtime), settings, Path())
        _save_as_begun(_blank_result(order, settings, ignore_caps=cell.spec.ignore_caps), settings)


def _save_as_begun(start: Result, settings: RunPlan) -> Path:
    begun = replace(start, problems=["The run did not get as far as its tests."])
    return storage.save(begun, settings.out.absolute())


def with_result(run: Execution, result: Result, folder: Path) -> Execution:
    """Stores the result, so that `report` reads just what gave the run its status."""
    return replace(
        run, status=exit_status(result), result=result, path=storage.save(result, folder)
    )


def _order(run: Execution, settings: RunPlan, scratch: Path) -> RunOrder:
    cell = run.cell
    rerun = [*settings.command, *arguments_for(cell, [run.runtime]), *settings.behaviour()]
    return RunOrder(
        cell=cell.name,
        matrix=cell.matrix,
        names_tests=cell.tests is not None,
        rerun=redact(shell.join(["genai-compat", *rerun])),
        receipt=str(scratch / "receipt"),
        runtime=run.runtime.name if run.runtime else None,
        overrides=cell.overrides | settings.overrides,
        test_options=settings.test_options,
        shared_answers=str(settings.shared_answers) if settings.shared_answers else None,
    )


def _plugin_options(settings: RunPlan) -> list[str]:
    return [
        f"--out={settings.out.absolute()}",
        *(f"--suite={suite}" for suite in settings.suites),
        *["--quick"] * settings.quick,
        *["--brief"] * settings.brief,
        # Each worker gets one stretch of the tests, which are in order of their models.
        *[f"--numprocesses={settings.workers}", "--dist=worksteal"] * (settings.workers > 1),
        *["--load-ahead"] * settings.loads_ahead,
        *settings.behaviour(),
        *settings.test_options,
    ]


def _order_options(
    order: RunOrder, inside: Environment, beside: Environment | None, scratch: Path
) -> list[str]:
    order = replace(
        order,
        expected_packages=inside.packages,
        expected_runtime_packages=beside.packages if beside else {},
    )
    write_atomically(scratch / "order.json", msgspec.json.encode(order))
    options = [f"--run-order={scratch / 'order.json'}"]
    return [*options, f"--runtime-python={beside.python}"] if beside else options


def _finished(run: Execution, start: Result, receipt: Path, pytest_status: int) -> Execution:
    how = f"signal {-pytest_status}" if pytest_status < 0 else f"status {pytest_status}"
    if receipt.exists():
        path = Path(read_text(receipt).strip())
        if run.path and run.path != path:
            storage.discard(run.path)
        result = storage.load(path)
        run = replace(run, status=exit_status(result), result=result, path=path)
        if pytest_status < 0 or (pytest_status and run.status is ExitStatus.OK):
            # Whatever its tests say, a test process that did not end well is no success.
            problem = f"pytest ended with {how}."
            spoilt = replace(result, problems=[*result.problems, problem])
            run = replace(with_result(run, spoilt, path.parent), problem=problem)
    else:
        run = replace(run, problem=f"pytest ended with {how}: no result.")
        if run.path:
            storage.save(replace(start, problems=[run.problem]), run.path.parent)
    if pytest_status == _PYTEST_USAGE_ERROR:
        return replace(run, status=ExitStatus.BAD_USAGE, problem="")
    return run


def _not_installed(run: Execution, start: Result, folder: Path, error: Exception) -> Execution:
    """The result is unfinished, so that a network fault cannot replace an earlier finding."""
    message = redact(str(error))
    record = Record(id="install", outcome=Outcome.ERROR, stage=Stage.INSTALL, message=message)
    run = with_result(run, replace(start, tests=[record]), folder)
    return replace(run, problem=message, unresolvable=isinstance(error, Unresolvable))


def _blank_result(order: RunOrder, settings: RunPlan, *, ignore_caps: bool) -> Result:
    """Only pytest knows which of its arguments leave tests out, so here all count as filters."""
    departures = {
        "device": settings.device if (settings.device or "").upper() != "CPU" else None,
        "ov-config": settings.ov_config,
        "ignore-caps": ignore_caps and "yes",
        "no-known-issues": settings.no_known_issues and "yes",
        "known-issues": settings.known_issues and settings.known_issues.absolute(),
    }
    result = Result(
        format=FORMAT,
        cell=order.cell,
        matrix=order.matrix,
        runtime=order.runtime,
        packages={},
        runtime_packages={},
        selection=Selection(
            suites=settings.suites, quick=settings.quick, filters=settings.pytest_arguments
        ),
        overrides=order.overrides | {key: str(value) for key, value in departures.items() if value},
        rerun=order.rerun,
        test_options=order.test_options,
        started=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        tests=[],
    )
    return redact_all(result)
