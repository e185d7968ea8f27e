"""Turning what happened in a test into its record, and pytest's report into the same verdict."""

import hashlib
from collections.abc import Generator

import msgspec
import pytest

from genai_compat import shell
from genai_compat.compare import evidence
from genai_compat.compare.evidence import Evidence
from genai_compat.compare.mismatch import Mismatch
from genai_compat.models.catalogue import recipe_traits
from genai_compat.plugin.context import CONTEXT
from genai_compat.plugin.markers import is_bundled, recipe_of, suite_of
from genai_compat.plugin.selection import was_ruled_out
from genai_compat.redaction import loggable, redact, redact_all
from genai_compat.results.format import FAILING, Outcome, Record, ReferenceSummary
from genai_compat.stages.failure import StageFailure, names_machine_trouble

RECORD_ATTRIBUTE = "genai_compat_record"
"""Where a report carries its record, which is how that crosses from an xdist worker."""

_LONGEST_MESSAGE = 4000
_EXCERPT = 200
_NO_SKIPS = "To rule a test out, use the `requires` marker; to excuse a failure, a known issue."


def pytest_configure(config: pytest.Config) -> None:
    # In CI pytest would print each failure whole a second time. The flag is too new for old cells.
    config.option.force_short_summary = True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup() -> None:
    evidence.begin()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    error = call.excinfo.value if call.excinfo else None
    if isinstance(error, Mismatch | StageFailure):
        # `_align` shows no traceback for these, and pytest parses each frame's file to make one.
        vars(item)["repr_failure"] = lambda excinfo: str(excinfo.value)
    report = yield
    if error is None and report.failed:
        # Such as a strict `xfail` that passed.
        error = pytest.fail.Exception(report.longreprtext)
    if call.when == "call" or error is not None:
        record = _record(item, error, evidence.current())
        record.seconds = round(call.duration, 3)
        context = item.config.stash[CONTEXT]
        record = redact_all(context.excuses.judged(record))
        if context.excuses.is_unforeseen(record):
            # One broken pipeline must not fail the tests that come after it.
            context.stages.runtime.mark_changed()
        setattr(report, RECORD_ATTRIBUTE, msgspec.json.encode(record).decode())
        _align(report, record, error, rerun_command(item.config))
    return report


def rerun_command(config: pytest.Config) -> str:
    order = config.stash[CONTEXT].order
    return order.rerun if order else "pytest"


def _record(item: pytest.Item, error: BaseException | None, found: Evidence) -> Record:
    recipe = recipe_of(item)
    record = Record(
        id=item.nodeid,
        outcome=Outcome.TIE if found.ties else Outcome.PASS,
        message="; ".join(found.ties),
        suite=suite_of(item),
        model=recipe.name if recipe else "",
        compared=found.compared,
        examined=found.answered or found.compared or found.inspected,
        export_only=found.inspected and not (found.answered or found.compared),
        own=not is_bundled(item),
        traits=tuple(sorted(found.traits | recipe_traits(recipe))),
        reference=_summary(found.references),
        details=found.details,
    )
    if error is None:
        return record
    # Redacted before it is cut: half of a credential would no longer be recognised.
    record.message = redact(str(error))[:_LONGEST_MESSAGE]
    if isinstance(error, pytest.skip.Exception) and was_ruled_out(item):
        record.outcome = Outcome.UNSUPPORTED
    elif isinstance(error, pytest.skip.Exception):
        record.outcome = Outcome.ERROR
        record.message = f"Skipped: {record.message}. {_NO_SKIPS}"
    elif isinstance(error, StageFailure):
        record.outcome, record.stage = error.outcome, error.stage
        record.machine_trouble = error.is_machine_trouble
    elif isinstance(error, Mismatch):
        record.outcome = Outcome.MISMATCH
        record.fault, record.difference = error.fault, error.difference
        record.answer, record.pictures = error.answer, error.pictures
    elif isinstance(error, AssertionError):
        record.outcome = Outcome.MISMATCH
    else:
        record.outcome = Outcome.ERROR
        record.message = f"{type(error).__name__}: {record.message}"
        record.machine_trouble = names_machine_trouble(record.message)
    return record


def _summary(references: list[str]) -> ReferenceSummary | None:
    if not references:
        return None
    text = " | ".join(references)
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return ReferenceSummary(digest=digest, excerpt=redact(text)[:_EXCERPT])


def _align(
    report: pytest.TestReport, record: Record, error: BaseException | None, rerun: str
) -> None:
    if record.outcome is Outcome.KNOWN:
        report.outcome, report.longrepr = "skipped", None
        report.wasxfail = f"known issue {record.known_issue}"
    elif record.outcome in FAILING:
        # Neither `xfail` nor `pytest.skip` excuses a failure: only a known issue does.
        vars(report).pop("wasxfail", None)
        # A traceback through the harness says nothing about a fault in a library.
        is_explained = isinstance(error, Mismatch | StageFailure) or not report.failed
        notes = getattr(error, "__notes__", []) if is_explained else []
        lines = [record.message if is_explained else report.longreprtext, *notes]
        heading = f"{record.outcome} at {record.stage}" if record.stage else record.outcome
        command = f"  rerun:     {rerun} -- {shell.quote(record.id)}"
        report.outcome = "failed"
        report.longrepr = loggable(f"{heading}: " + "\n".join([*lines, command]))
