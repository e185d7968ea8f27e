"""What the manual promises a test's author and a build's maintainer, on the real libraries."""

import json
import shutil

import pytest
from command_line import cli, results
from repacking import repacked

from genai_compat.paths import PROJECT

ALWAYS_83 = """
class LLMPipeline(LLMPipeline):
    def generate(self, *arguments, **named):
        from types import SimpleNamespace

        real = super().generate(*arguments, **named)
        tokens = [[83] * len(row) for row in real.tokens]
        return SimpleNamespace(tokens=tokens, scores=real.scores, perf_metrics=real.perf_metrics)
"""


def test_a_known_issue_does_not_excuse_another_wrong_answer(tmp_path):
    test = "tests/llm/test_options.py::test_no_repeat_ngram_without_beams[llama]"
    wheel = repacked(tmp_path, ALWAYS_83)
    done = cli("run", f"--runtime={wheel}", "--runtime=own", "--", test, cwd=tmp_path)
    records = {
        bool(each["runtime"]): each["tests"][0] for each in results(tmp_path / "results").values()
    }
    seen = {
        is_wheel: (each["outcome"], each["difference"]["position"])
        for is_wheel, each in records.items()
    }
    assert (done.returncode, seen) == (1, {True: ("mismatch", 0), False: ("known", 10)})


@pytest.mark.slow
def test_own_tests_add_an_architecture_and_reach_into_another_runtime(tmp_path):
    shutil.copy(PROJECT / "examples" / "own_tests" / "my_tests" / "test_new_ground.py", tmp_path)
    done = cli("run", "--runtime=2026.4.0.0", "--", "test_new_ground.py", cwd=tmp_path)
    (result,) = results(tmp_path / "results").values()
    names = {
        record["id"].split("::")[-1] for record in result["tests"] if record["outcome"] == "pass"
    }
    assert (done.returncode, len(names)) == (0, len(result["tests"])), done.stdout
    assert result["genai_build"].startswith("2026.4.0")
    assert names >= {
        "test_token_counts[olmo]",
        "test_greedy[olmo-paged]",
        "test_beams[olmo-stateful]",
        "test_three_turns[olmo-paged]",
        "test_continuous_batching[olmo]",
        "test_attention_is_fused[olmo]",
    }


@pytest.mark.slow
def test_latency_of_a_model_whose_logits_are_all_negative():
    options = "--transformers=4.40", "--backend=genai", "--repeats=7", "--json"
    done = cli("latency", "distilbert/distilgpt2", *options)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)[0]["later_token_ms"]["median"] > 0


def test_latency_refuses_a_misspelt_device_before_the_export():
    done = cli("latency", "HuggingFaceTB/SmolLM2-135M-Instruct", "--device=CPUU")
    assert (done.returncode, "this machine has no CPUU" in done.stderr) == (3, True), done.stderr
    assert "Exporting" not in done.stderr


@pytest.mark.slow
def test_neighbouring_cells_share_a_run_of_genai_within_one_command(tmp_path):
    def shared_with(*cells):
        options = [f"--transformers={cell}" for cell in cells]
        test = "tests/llm/test_greedy.py::test_greedy[llama-paged]"
        assert cli("run", *options, "--", test, cwd=tmp_path).returncode == 0
        found = sorted(results(tmp_path / "results").items())
        return [each["tests"][0]["details"].get("shared_with") for _, each in found]

    assert shared_with("5.5.0", "5.15.1") == ["transformers-5.5.0", None]
    assert shared_with("5.15.1") == [None, None]
