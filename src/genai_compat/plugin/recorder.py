"""Collecting the records into the result file, and setting the exit status from it."""

import signal
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from genai_compat.errors import ExitStatus
from genai_compat.files import write_atomically
from genai_compat.plugin.context import CONTEXT
from genai_compat.plugin.outcomes import RECORD_ATTRIBUTE, rerun_command
from genai_compat.plugin.progress import Hush, Notices, Progress, is_brief
from genai_compat.plugin.scope import LEFT_OUT_ATTRIBUTE, overrides_of, selection_of
from genai_compat.redaction import loggable, redact_all
from genai_compat.results import storage, verdict
from genai_compat.results.format import FAILING, FORMAT, Outcome, Record, Result
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.obstacles import obstacle

_SECONDS_BETWEEN_SAVES = 5
_GENAI_SECONDS = "genai_seconds"


def pytest_sessionstart(session: pytest.Session) -> None:
    config, option = session.config, session.config.option
    runs_nothing = option.collectonly or option.setuponly or option.setupplan
    if not (runs_nothing or hasattr(config, "workerinput")):
        register, brief = config.pluginmanager.register, is_brief(config)
        register(Progress(config) if brief else Notices(), "progress")
        if brief:
            register(Hush(config))
        register(Recorder(config), "recorder")
        # CI cancels a job with SIGTERM. Taken as Ctrl-C, it leaves the finished tests on record.
        signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_unconfigure() -> None:
    """The result is written, so an interrupt has nothing left to save."""
    if signal.getsignal(signal.SIGTERM) is signal.default_int_handler:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def pytest_sessionfinish(session: pytest.Session) -> None:
    if (output := getattr(session.config, "workeroutput", None)) is not None:
        output[_GENAI_SECONDS] = session.config.stash[CONTEXT].stages.runtime.busy_seconds


class Recorder:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._context = config, config.stash[CONTEXT]
        self._result = _blank_result(config)
        self._records: dict[str, Record] = {}
        self._started = self._saved = time.monotonic()
        self._path: Path | None = None
        self._is_told_by_run = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """Before collection, since that starts the exports."""
        if why := obstacle(self._context.stages.runtime, self._config.option.ov_config):
            self._result.problems.append(why)
            pytest.exit(loggable(why), ExitStatus.COULD_NOT_TEST)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        self._result.genai_seconds += getattr(node, "workeroutput", {}).get(_GENAI_SECONDS, 0)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            cause = report.longreprtext.strip().splitlines()[-1]
            self._result.problems.append(f"{report.nodeid} was not collected: {cause}")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if getattr(report, LEFT_OUT_ATTRIBUTE, False) and not self._result.selection.filters:
            self._result.selection = selection_of(self._config, left_out=True)
        if encoded := getattr(report, RECORD_ATTRIBUTE, None):
            record = msgspec.json.decode(encoded, type=Record)
            earlier = self._records.get(report.nodeid)
            # A failed teardown spoils a pass, but does not hide the test's own failure.
            if not (earlier and earlier.outcome in FAILING):
                self._records[report.nodeid] = record
        elif report.failed:
            self._result.problems.append(f"{report.nodeid}: {report.longreprtext}")
        if time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES:
            # The last save reports a full disk.
            with suppress(OSError):
                self._save()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if exitstatus == pytest.ExitCode.USAGE_ERROR:
            return
        result, runtime = self._result, self._context.stages.runtime
        ended_normally = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        ran_all = len(self._records) == session.testscollected and not result.problems
        result.complete = ended_normally and ran_all
        result.collected = session.testscollected
        result.genai_seconds = round(result.genai_seconds + runtime.busy_seconds, 2)
        if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            result.problems.append("No test was selected.")
        # Whoever interrupts does not wait for GenAI. If it does not import, the tests have said so.
        if ended_normally:
            with suppress(StageFailure, OSError):
                result.genai_build = runtime.build()
        try:
            self._save()
            is_interrupted = exitstatus == pytest.ExitCode.INTERRUPTED
            self._is_told_by_run = self._config.option.brief and not is_interrupted
        except OSError as error:
            result.problems.append(f"Cannot write the result: {error}")
        session.exitstatus = verdict.exit_status(result)

    # Quoted, because a cell resolved as of a day before pytest 8.4 lacks the name.
    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._is_told_by_run:
            return
        result = self._result
        counts = Counter(record.outcome for record in result.tests)
        tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
        comparisons = sum(record.compared for record in result.tests)
        terminalreporter.section(self._path.stem if self._path else result.cell)
        terminalreporter.line(f"{tally or 'no tests'}; {comparisons} comparisons")
        for gap in verdict.gaps(result):
            terminalreporter.line(loggable(gap), red=True)
        if self._path:
            terminalreporter.line(f"result: {self._path}")

    def _save(self) -> None:
        self._saved = time.monotonic()
        self._result.tests = _with_distinct_ids(self._records)
        self._result.seconds = round(self._saved - self._started, 2)
        if self._config.option.out is None:
            return
        # The records were redacted when they were made.
        stored = redact_all(replace(self._result, tests=[]))
        stored.tests = self._result.tests
        self._path = storage.save(stored, self._config.option.out.absolute())
        if self._context.order:
            write_atomically(Path(self._context.order.receipt), str(self._path))


def _with_distinct_ids(records: dict[str, Record]) -> list[Record]:
    """Two ids that differ only in a credential are alike once it is masked."""
    seen: Counter[str] = Counter()
    distinct = []
    for _, record in sorted(records.items()):
        seen[record.id] += 1
        number = seen[record.id]
        distinct.append(record if number == 1 else replace(record, id=f"{record.id} ({number})"))
    return distinct


def _blank_result(config: pytest.Config) -> Result:
    context = config.stash[CONTEXT]
    order, installation = context.order, context.installation
    return Result(
        format=FORMAT,
        cell=order.cell if order else f"transformers-{installation.packages.get('transformers')}",
        matrix=order.matrix if order else None,
        runtime=order.runtime if order else None,
        packages=dict(installation.packages),
        runtime_packages=dict(installation.runtime_packages),
        selection=selection_of(config),
        overrides=overrides_of(config),
        host=installation.host,
        rerun=rerun_command(config),
        test_options=order.test_options if order else (),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        tests=[],
    )
