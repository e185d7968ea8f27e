"""A pipeline that is loaded ahead serves its own tests, and cannot disturb those before them."""

import sys
from contextlib import closing
from pathlib import Path

import pytest

from genai_compat.results.format import Outcome, Stage
from genai_compat.stages.backends import DEFAULT
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.runtime import RuntimeStage


def load(folder, device, properties):
    import os

    with open(folder, "a") as log:  # noqa: PTH123
        log.write("loaded\n")
    if folder.endswith("fatal"):
        os._exit(9)
    return []


def remember(pipe, word):
    pipe.append(word)
    return pipe


def loads(folder):
    return len(Path(folder).read_text().splitlines())


@pytest.fixture
def runtime(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(RuntimeStage(sys.executable, "CPU", {}, 60)) as stage:
        yield stage


def test_it_is_loaded_once_and_before_it_is_asked_for(runtime):
    runtime.load_ahead(load, lambda: "next", DEFAULT)
    runtime.take_turns()
    runtime.run(load, "other", DEFAULT, remember, "a")
    assert loads("next") == 1
    assert runtime.run(load, "next", DEFAULT, remember, "b") == ["b"]
    assert loads("next") == 1


def test_a_crash_belongs_to_the_tests_of_that_pipeline(runtime):
    runtime.run(load, "present", DEFAULT, remember, "a")
    runtime.load_ahead(load, lambda: "fatal", DEFAULT)
    runtime.take_turns()
    with pytest.raises(StageFailure) as raised:
        runtime.run(load, "fatal", DEFAULT, remember, "b")
    assert (raised.value.stage, raised.value.outcome) == (Stage.LOAD, Outcome.CRASH)
    runtime.take_turns()
    assert runtime.run(load, "present", DEFAULT, remember, "c") == ["a", "c"]


def test_only_a_changed_pipeline_is_retired(runtime):
    runtime.run(load, "present", DEFAULT, remember, "a")
    runtime.load_ahead(load, lambda: "next", DEFAULT)
    runtime.mark_changed()
    runtime.retire_changed()
    runtime.take_turns()
    runtime.run(load, "next", DEFAULT, remember, "b")
    runtime.take_turns()
    assert runtime.run(load, "present", DEFAULT, remember, "c") == ["c"]
    assert (loads("present"), loads("next")) == (2, 1)
