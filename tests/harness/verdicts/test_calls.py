"""A function, and what it uses, reaches a real child process."""

import math
import sys
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import project
import pytest
from project import SETTINGS as IMPORTED

from genai_compat.results.format import Stage
from genai_compat.stages.backends import (
    CONTINUOUS_BATCHING,
    DEFAULT_PRECISION,
    PREFIX_CACHING,
    PROMPT_LOOKUP,
    with_adapter,
)
from genai_compat.stages.calls import call
from genai_compat.stages.child import Child
from genai_compat.stages.failure import StageFailure
from genai_compat.subjects import ChatRequest, tool_call, tool_result

FACTORS = {"two": 2}
FACTORS["three"] = 3


@dataclass
class Point:
    """Only its fields matter."""

    x: "Missing"  # noqa: F821 - an annotation is never looked up
    y: int = 0


def scaled(value, name="two"):
    return FACTORS[name] * math.hypot(Point(value).x, Point(0).y)


def same(value):
    return value


def grow(items, fail=False):
    items.append(1 / (not fail))
    return len(items)


@pytest.fixture(scope="module")
def make():
    with closing(Child(sys.executable)) as child:
        yield lambda request: child.make(request, Stage.GENERATE, 60)


def test_a_function_brings_what_it_uses(make):
    assert make(call(scaled, 5, name="three")) == 15


def test_nested_functions_and_lambdas_bring_their_variables(make):
    offset = 7

    def nested(value):
        return scaled(value) + offset

    assert make(call(nested, 1)) == 9
    assert make(call(lambda **named: [offset, IMPORTED, named], a=1)) == [7, IMPORTED, {"a": 1}]


def test_a_module_of_ones_own_is_refused_with_advice(make):
    with pytest.raises(TypeError, match="from my_module import"):
        make(call(lambda: project.SETTINGS))


def test_arrays_and_sets_pass_both_ways(make):
    picture = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)[..., ::-1]
    found = make(call(same, {"picture": picture, "score": np.float32(0.5), "ids": {3, 1}}))
    assert (found["picture"].dtype, found["picture"].tolist()) == (np.uint8, picture.tolist())
    assert (found["score"], found["ids"]) == (0.5, {1, 3})


def test_a_result_that_is_no_plain_data(make):
    with pytest.raises(StageFailure, match="A Point cannot pass between processes"):
        make(call(lambda: Point(1)))


def test_a_kept_result_lasts_until_it_fails_or_is_crowded_out(make):
    first, second, third = (call(same, [name]).kept("lists", room=2) for name in "abc")
    sizes = [make(call(grow, kept)) for kept in (first, second, first, third, first, second)]
    assert sizes == [2, 2, 3, 2, 4, 2]
    with pytest.raises(StageFailure, match="ZeroDivisionError"):
        make(call(grow, first, fail=True))
    assert make(call(grow, first)) == 2
    assert make(call(grow, call(same, ["a"]).kept("lists", room=2, edition=1))) == 2


def test_backends_compose():
    both = with_adapter(
        DEFAULT_PRECISION + PREFIX_CACHING + CONTINUOUS_BATCHING + PROMPT_LOOKUP, "a"
    )
    scheduler = both.properties["scheduler_config"]
    assert (scheduler["enable_prefix_caching"], scheduler["max_num_batched_tokens"]) == (True, 16)
    assert (both.properties["adapter"], both.options, both.precision) == (
        "a",
        PROMPT_LOOKUP.options,
        {},
    )
    assert both.traits == {"paged", "prefix-caching", "batching", "prompt-lookup", "lora"}


def test_the_model_answers_where_no_given_message_does():
    results = tool_result("f", "1"), tool_result("f", "2")
    request = ChatRequest("Hi", "Call f.", tool_call("f"), *results, "Bye", system="Be")
    roles = [[message["role"] for message in added] for added in request.rounds]
    assert roles == [["system", "user"], ["user", "assistant", "tool", "tool"], ["user"]]
    with pytest.raises(ValueError, match="must end with"):
        assert ChatRequest("Call f.", tool_call("f")).rounds


def test_a_library_on_the_path_is_imported_by_the_child(tmp_path, monkeypatch):
    (tmp_path / "built_library").mkdir()
    (tmp_path / "built_library" / "__init__.py").write_text("VALUE = 4")
    (tmp_path / "user.py").write_text("import built_library\ndef get(): return built_library.VALUE")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    with closing(Child(sys.executable)) as child:
        assert child.make(call(import_module("user").get), Stage.GENERATE, 60) == 4
