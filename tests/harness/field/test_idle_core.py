"""Tests that run in one process use an idle core to load their pipelines."""

import json

import pytest
from command_line import cli

from genai_compat.running.workers import possible_workers

TESTS = """
import os
import pytest
from genai_compat.compare import assert_same_tokens, note
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.stages.backends import ATTENTION_BACKENDS
from genai_compat.subjects import TextRequest

def process(pipe):
    return os.getpid()

@pytest.mark.models(LLAMA)
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
def test_greedy(llm, backend):
    note(process=llm.on_shared_pipeline(process, backend=backend))
    request = TextRequest("Hello", max_new_tokens=4)
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))
"""


@pytest.mark.skipif(possible_workers(1) < 2, reason="needs two cores and their memory")
@pytest.mark.parametrize(("arguments", "processes"), [((), 2), (("-n", "0"), 1)])
def test_two_processes_take_turns(tmp_path, arguments, processes):
    (tmp_path / "test_own.py").write_text(TESTS)
    done = cli("run", "--transformers=5.5.0", "--", "test_own.py", *arguments, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    (path,) = (tmp_path / "results").glob("*.json")
    tests = json.loads(path.read_bytes())["tests"]
    assert len({test["details"]["process"] for test in tests}) == processes
