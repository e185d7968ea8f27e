"""Running generated cases as tests."""

from collections.abc import Callable, Iterable
from typing import Any

import pytest

from genai_compat.compare import note
from genai_compat.known.judging import SHOWN_TO_BE
from genai_compat.models.recipe import Recipe
from genai_compat.pipelines import pipeline_named
from genai_compat.pipelines.searching import BaseCase
from genai_compat.plugin.context import CONTEXT
from genai_compat.space.case import Case
from genai_compat.space.checking import assert_matters
from genai_compat.space.covering import Example
from genai_compat.space.diagnosis import Doctor
from genai_compat.space.oracles import MODELS, ORACLE_OF, ORACLES
from genai_compat.space.subject import CaseSubject
from genai_compat.stages.session import Stages


@pytest.fixture
def check_case(pytestconfig: pytest.Config, stages: Stages, recipe: Recipe) -> Callable[..., None]:
    """Sets GenAI's answer to a case against its oracle.

    `control` names an option that must change the reference.
    A failure is `known` if known faults account for it, other than the one named in `shows`.
    """
    applicable = {issue.name for issue in pytestconfig.stash[CONTEXT].excuses.issues}

    def check(case: BaseCase, *, control: str | None = None, shows: str = "") -> None:
        if control:
            assert isinstance(case, Case)
            assert_matters(CaseSubject.of(case, stages), case, control)
        doctor = Doctor(ORACLE_OF[case.model](stages), applicable - {shows})
        diagnosis = doctor.diagnose(case)
        if diagnosis.failure is None:
            return
        if diagnosis.issues:
            note(**{SHOWN_TO_BE: diagnosis.issues[0]})
            raise diagnosis.failure
        failure = doctor.located(diagnosis) or diagnosis.failure
        failure.add_note(f"  case:      {diagnosis.case!r}")
        raise failure

    return check


def for_each(*groups: Iterable[Example]) -> pytest.MarkDecorator:
    """Runs a test once for each `example`."""
    examples = {str(example): example for group in groups for example in group}
    parameters = [_parameter(each.case, each, name) for name, each in examples.items()]
    return pytest.mark.parametrize(("recipe", "backend", "example"), parameters)


def for_each_known_fault(suite: str) -> pytest.MarkDecorator:
    """Runs a test once for each `fault` whose example is of this suite."""
    parameters = [
        _parameter(fault.example, fault, fault.name)
        for oracle in ORACLES
        for fault in oracle.known_faults
        if fault.example and pipeline_named(MODELS[fault.example.model].pipeline).suite == suite
    ]
    return pytest.mark.parametrize(("recipe", "backend", "fault"), parameters)


def _parameter(case: BaseCase, value: object, name: str) -> Any:
    """The recipe, a `backend` by which tests that share a pipeline are grouped, and `value`."""
    marks = [
        pytest.mark.requires(f"openvino-genai>={since}", reason=f"{what} came with {since}")
        for what, since in ORACLE_OF[case.model].releases_needed(case).items()
    ]
    backend = f"{case.backend}{case.scheduler or ''}" if isinstance(case, Case) else ""
    return pytest.param(MODELS[case.model], backend, value, id=name, marks=marks)
