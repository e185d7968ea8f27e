"""The part of `explore` that runs in the cell. The command's own process never imports it."""

import sys
from collections import OrderedDict
from typing import Any, TypeVar, cast

import msgspec

from genai_compat.compare import evidence
from genai_compat.compare.margins import REDUCED_PRECISION, margin_for
from genai_compat.compare.mismatch import Mismatch
from genai_compat.explore.verdict import Verdict
from genai_compat.known.issues import BUNDLED
from genai_compat.known.judging import Excuses
from genai_compat.paths import cache_folder
from genai_compat.pipelines import pipeline_named
from genai_compat.pipelines.searching import BaseCase, C
from genai_compat.plugin.context import installation_of
from genai_compat.results.format import Outcome, Record, Stage
from genai_compat.space.diagnosis import Diagnosis, Doctor
from genai_compat.space.oracles import MODELS, ORACLE_OF
from genai_compat.stages import fingerprints
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.backends import DEFAULT
from genai_compat.stages.calls import Call
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.runtime import RuntimeStage
from genai_compat.stages.session import Stages
from genai_compat.stages.store import Store
from genai_compat.versions import satisfied

T = TypeVar("T")

_TIMEOUT = 120
_REMEMBERED = 2000


class _Unstored(Artifacts):
    """Keeps references in memory: an hour's search would put 100,000 of them into the cache."""

    def __init__(self, *, ignore_caps: bool) -> None:
        super().__init__(Store(cache_folder()), lambda _: None, ignore_caps=ignore_caps)
        self._recent: OrderedDict[str, object] = OrderedDict()

    def answer(self, stage: Stage, call: Call[T]) -> T:
        key = fingerprints.digest(call)
        if key not in self._recent:
            self._recent[key] = self._children[stage].make(call, stage, _TIMEOUT)
        self._recent.move_to_end(key)
        if len(self._recent) > _REMEMBERED:
            self._recent.popitem(last=False)
        return cast(T, self._recent[key])


class Examiner:
    def __init__(
        self, python: str | None, device: str, ov_config: dict[str, Any], ignore_caps: bool
    ) -> None:
        runtime = RuntimeStage(python or sys.executable, device, ov_config, _TIMEOUT)
        self._stages = Stages(_Unstored(ignore_caps=ignore_caps), runtime)
        self._installation = installation_of(self._stages)
        self._excuses = Excuses.read(BUNDLED, self._installation)
        self._issues = {issue.name for issue in self._excuses.issues}

    def obstacle(self, data: dict[str, Any]) -> str:
        """Why no case like this plain one can be tried. Makes the model's export if need be."""
        case = _case_from(data)
        if margin_for(self._stages.runtime.properties(DEFAULT)) == REDUCED_PRECISION:
            return "below f32 a tiny model's rounding error exceeds the gaps between its tokens"
        for limit in MODELS[case.model].limits:
            if limit.rules_out(self._installation.packages):
                return limit.reason
        try:
            ORACLE_OF[case.model](self._stages).prepare(case)
        except StageFailure as failure:
            return f"{failure.outcome} at {failure.stage}: {failure}"
        return ""

    def examine(self, data: dict[str, Any], on_a_new_pipeline: bool) -> object:
        if on_a_new_pipeline:
            self._stages.runtime.mark_changed()
            self._stages.runtime.retire_changed()
        return msgspec.to_builtins(self._verdict(_case_from(data)))

    def _verdict(self, case: C) -> Verdict[C]:
        oracle = ORACLE_OF[case.model](self._stages)
        for what, since in oracle.releases_needed(case).items():
            if not satisfied(f"openvino-genai>={since}", self._installation.runtime_packages):
                message = f"{what} came with GenAI {since}"
                return Verdict(case=case, outcome=Outcome.UNSUPPORTED, message=message)
        found = evidence.begin()
        try:
            diagnosis = Doctor(oracle, self._issues).diagnose(case)
        except StageFailure as error:
            diagnosis = Diagnosis(case, error)
        case, failure, issues = diagnosis.case, diagnosis.failure, diagnosis.issues
        if failure is None:
            return Verdict(case=case, outcome=Outcome.TIE if found.ties else Outcome.PASS)
        told: dict[str, Any] = {"case": case, "message": str(failure)}
        if isinstance(failure, Mismatch):
            return Verdict(
                outcome=Outcome.MISMATCH, differs=failure.field, known_issues=issues, **told
            )
        if failure.is_machine_trouble and "bad_alloc" not in str(failure):
            raise failure
        if failure.stage not in (Stage.LOAD, Stage.GENERATE):
            return Verdict(outcome=Outcome.UNSUPPORTED, stage=failure.stage, **told)
        issues = issues or self._issues_of_every_test(case, failure, found.traits)
        return Verdict(outcome=failure.outcome, stage=failure.stage, known_issues=issues, **told)

    def _issues_of_every_test(
        self, case: BaseCase, failure: StageFailure, traits: set[str]
    ) -> tuple[str, ...]:
        """Such as an export that this runtime cannot load."""
        suite = pipeline_named(MODELS[case.model].pipeline).suite
        record = Record(
            id=f"tests/{suite}/explore[{case.model}-{getattr(case, 'backend', DEFAULT)}]",
            outcome=failure.outcome,
            stage=failure.stage,
            message=str(failure),
            traits=tuple(traits),
        )
        name = self._excuses.judged(record).known_issue
        return (name,) if name else ()


def _case_from(data: dict[str, Any]) -> Any:
    return msgspec.convert(data, ORACLE_OF[data["model"]].case_type)
