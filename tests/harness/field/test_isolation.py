"""One test's failure must not reach the next test through a pipeline that both use."""

import json

import pytest
from command_line import cli

pytestmark = pytest.mark.slow

TESTS = """
import pytest
from genai_compat.models.tiny_llms import LLAMA

pytestmark = pytest.mark.models(LLAMA)

def set_limit(pipe, limit):
    config = pipe.get_generation_config()
    before, config.max_new_tokens = config.max_new_tokens, limit
    pipe.set_generation_config(config)
    return before

def test_spoils_the_pipeline(llm):
    assert llm.on_shared_pipeline(set_limit, 7) == 7

def test_gets_a_new_one(llm):
    assert llm.on_shared_pipeline(set_limit, 8) != 7

def test_shares_it_after_a_pass(llm):
    assert llm.on_shared_pipeline(set_limit, 9) == 8
"""


def test_a_wrong_answer_ends_its_pipeline(tmp_path):
    (tmp_path / "test_own.py").write_text(TESTS)
    cli("run", "--transformers=5.5.0", "--", "test_own.py", cwd=tmp_path)
    (path,) = (tmp_path / "results").glob("*.json")
    tests = json.loads(path.read_bytes())["tests"]
    failing = [test["id"].partition("::")[2] for test in tests if test["outcome"] != "pass"]
    assert (len(tests), failing) == (3, ["test_spoils_the_pipeline[llama]"])
