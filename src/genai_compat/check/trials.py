"""Running the tests of `check` in each combination, and then with the cheap remedies."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from genai_compat.check import combinations, preflight
from genai_compat.check.combinations import Combination
from genai_compat.check.question import GENERATORS, Question
from genai_compat.check.verdict import Trial
from genai_compat.environments.building import build
from genai_compat.errors import CouldNotTest, ExitStatus
from genai_compat.matrix.cells import Cell
from genai_compat.matrix.selection import Choice
from genai_compat.matrix.spec import TRANSFORMERS
from genai_compat.results.format import Fault, Record, Stage
from genai_compat.running.suite import RunPlan, run_suite
from genai_compat.stages.backends import STATEFUL, f32_on

_STATEFUL, _F32 = "stateful attention", "f32"


@dataclass(frozen=True)
class Inquiry:
    question: Question
    choice: Choice
    plan: RunPlan
    is_whole: bool
    """False where the user has picked tests, which are then run as they are."""

    @property
    def device(self) -> str:
        return (self.plan.device or "CPU").upper()

    def trials(self, first: Sequence[Combination]) -> list[Trial]:
        trials = [self._tried(each) for each in first]
        if not self.is_whole:
            return trials
        if not combinations.names_cells(self.choice):
            trials += self._in_named_ranges(trials)
        if len({_reading(trial) for trial in trials} - {None}) > 1:
            trials = [self._witnessed(trial) for trial in trials]
        return [self._remedied(trial) for trial in trials]

    def cell_in_range(self, trial: Trial) -> Cell | None:
        refusals = (test.message for test in trial.failures if test.stage is Stage.EXPORT)
        refusal = trial.refusal or next(refusals, "")
        return combinations.cell_in_range(self.choice.matrix, refusal, trial.combination.cell)

    def _in_named_ranges(self, trials: list[Trial]) -> Iterator[Trial]:
        tried = [trial.combination for trial in trials]
        for cell in filter(None, map(self.cell_in_range, trials)):
            for each in combinations.in_cell(self.choice, cell, self.question):
                if each not in tried:
                    tried.append(each)
                    yield self._tried(each)

    def _tried(self, combination: Combination) -> Trial:
        trial = Trial(combination=combination, question=self.question)
        # The run itself reports a cell that cannot be installed.
        with suppress(CouldNotTest):
            inside = build(combination.cell.spec)
            if not (self.question.model.is_exported or self.question.model.gguf):
                refusal, flags = preflight.ask_exporter(self.question, combination.cell)
                question = replace(self.question, export_flags=flags)
                trial = replace(trial, question=question, refusal=refusal)
            is_stale = combinations.is_older(inside.packages[TRANSFORMERS], self.question.source)
            trial = replace(trial, witness=self._witness(trial) if is_stale else None)
        return trial if trial.refusal else self._run(trial)

    def _witness(self, trial: Trial) -> Cell | None:
        faithful = combinations.faithful_cell(self.choice.matrix, self.question.source)
        is_other = faithful.spec != trial.combination.cell.spec
        return faithful if is_other and self.question.is_compared else None

    def _witnessed(self, trial: Trial) -> Trial:
        """Where cells disagree on the reference, some of them read the checkpoint wrongly."""
        witness = self._witness(trial)
        is_due = witness and not trial.witness and _reading(trial)
        return self._run(replace(trial, witness=witness)) if is_due else trial

    def _run(self, trial: Trial) -> Trial:
        question, (cell, runtime) = trial.question, structs.astuple(trial.combination)
        arguments = (*self.plan.pytest_arguments, "--no-known-issues")
        if trial.witness:
            arguments += (f"--witness={build(trial.witness.spec).python}",)
        # With no runtime named, `check` would try an export on all of them.
        own = ("--runtime=own",) * (question.model.is_exported and not runtime)
        plan = structs.replace(
            self.plan,
            command=self.plan.command + own,
            ov_config=json.dumps(question.ov_config) if question.ov_config else None,
            pytest_arguments=arguments,
            test_options=question.test_options(self.plan.out),
            overrides=question.overrides,
        )
        return replace(trial, run=run_suite(cell, runtime, plan, sys.stderr))

    def _remedied(self, plain: Trial) -> Trial:
        """The first trial in which everything agrees, or else the plain one."""
        for remedies in self._remedies(plain):
            added = {key: value for each in remedies.values() for key, value in each.items()}
            question = replace(plain.question, ov_config=plain.question.ov_config | added)
            trial = self._run(replace(plain, question=question, remedies=tuple(remedies)))
            if trial.status is ExitStatus.OK:
                return replace(trial, plain=plain)
            if trial.remedies == (_STATEFUL,) and not all(map(_is_as_used, trial.obstacles)):
                break
        return plain

    def _remedies(self, trial: Trial) -> Iterator[dict[str, dict[str, Any]]]:
        obstacles, own = trial.obstacles, trial.question.ov_config
        if not (obstacles and all(map(_may_be_cured, obstacles))) or self.device.startswith("NPU"):
            return
        precision = f32_on(self.device)
        f32 = {} if precision.items() <= own.items() else {_F32: precision}
        has_attention = self.question.source.pipeline in GENERATORS
        is_free = has_attention and not own.keys() & {"ATTENTION_BACKEND", "scheduler_config"}
        if f32 and all(map(_is_as_used, obstacles)):
            yield f32
        if is_free:
            yield {_STATEFUL: STATEFUL.properties}
        if is_free and f32:
            yield {_STATEFUL: STATEFUL.properties} | f32


def _may_be_cured(test: Record) -> bool:
    """No property of the pipeline mends the export, the reference, or how text is read."""
    is_elsewhere = test.fault in (Fault.EXPORT, Fault.REFERENCE, Fault.TOKENIZER)
    return "precision" in test.details and test.stage is not Stage.EXPORT and not is_elsewhere


def _is_as_used(test: Record) -> bool:
    return bool(test.details.get("as_used"))


def _reading(trial: Trial) -> str | None:
    """A digest of what the cell's transformers answers."""
    answers = (test.reference for test in trial.tests if "::test_reference" in test.id)
    return next((answer.digest for answer in answers if answer), None)
