"""The description of the input space, and the slice of it that the suite runs."""

import re
from itertools import combinations

import pytest

from genai_compat.explore.spaces import SPACE_OF
from genai_compat.known.issues import load
from genai_compat.paths import PROJECT
from genai_compat.space import covering
from genai_compat.space.case import is_defined
from genai_compat.space.choices import Setup, case_of, must_be_refused
from genai_compat.space.fields import GENERATION, SCHEDULER, Elsewhere, generated_fields
from genai_compat.space.oracles import ORACLE_OF, ORACLES

SETUPS = [
    Setup("llama", "stateful"),
    Setup("llama", "prompt-lookup"),
    Setup("llama", "good-draft"),
    Setup("llava", "paged"),
    Setup("whisper-random", "default"),
]


@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_every_pair_that_has_a_meaning_is_in_a_row(setup):
    fields = generated_fields(case_of(setup, {}).pipeline)
    usual = [(name, value) for name, field in fields.items() for value in field.usual]
    rows = [list(example.choices.items()) for example in covering.pairs(setup)]
    for one, other in combinations(usual, 2):
        if one[0] != other[0] and is_defined(case_of(setup, dict([one, other]))):
            assert any(one in row and other in row for row in rows), (one, other)


@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_only_the_refusals_must_be_refused(setup):
    answered = [*covering.pairs(setup), *covering.values(setup)]
    assert not [str(each) for each in answered if must_be_refused(each.case)]
    if not case_of(setup, {}).is_fast:
        assert not [
            str(each) for each in covering.refusals(setup) if not must_be_refused(each.case)
        ]


@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_no_two_examples_have_one_id(setup):
    for examples in (covering.pairs(setup), covering.values(setup), covering.refusals(setup)):
        assert len({str(each) for each in examples}) == len(examples)


def test_the_tests_that_fields_name_exist():
    fields = [field for each in (*GENERATION.values(), SCHEDULER) for field in each.values()]
    for tests in {field.tests for field in fields if isinstance(field, Elsewhere)}:
        file, _, name = tests.partition("::")
        assert f"def {name or 'test_'}" in (PROJECT / file).read_text(encoding="utf-8"), tests


def test_each_model_of_a_space_has_an_oracle_of_its_own():
    assert sum(len(oracle.recipes) for oracle in ORACLES) == len(ORACLE_OF)
    for model, space in SPACE_OF.items():
        assert isinstance(space.plain_cases[0], ORACLE_OF[model].case_type), model


def test_each_known_fault_is_an_issue_and_can_explain_its_example():
    faults = [fault for oracle in ORACLES for fault in oracle.known_faults]
    assert {fault.name for fault in faults} <= {issue.name for issue in load()}
    for fault in faults:
        re.compile(fault.symptom)
        assert fault.example is None or fault.needs(fault.example), fault.name
