"""`explore` on real builds: the declared release, and one with planted faults."""

import json
import shlex

import pytest
from command_line import cli
from repacking import repacked

# The first fault hides among known ones: it needs two of their triggers and a third option.
PLANTED = """
import os as _os

class LLMPipeline(LLMPipeline):
    def generate(self, inputs, generation_config=None, streamer=None, **keywords):
        config = generation_config
        if config and config.stop_strings and config.no_repeat_ngram_size < 9:
            if config.repetition_penalty != 1:
                config.repetition_penalty = 1
        if config and config.do_sample and config.min_new_tokens and config.logprobs:
            _os.abort()
        return super().generate(inputs, config, streamer, **keywords)
"""


def explore(folder, *options):
    done = cli("explore", "--transformers=5.5.0", "--seed=1", "--json", *options, cwd=folder)
    print(done.stderr)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.slow
def test_faults_that_need_three_options_are_found_in_three_minutes(tmp_path):
    wheel = repacked(tmp_path, PLANTED)
    status, found = explore(tmp_path, f"--runtime={wheel}", "--seconds=180")
    new = {
        (each["outcome"], *sorted(each["case"]["options"].keys() - {"max_new_tokens"})): each
        for each in found["findings"]
        if not each["known_issue"]
    }
    assert status == 1
    assert ("crash", "do_sample", "logprobs", "min_new_tokens") in new
    wrong = new["mismatch", "no_repeat_ngram_size", "repetition_penalty", "stop_strings"]
    assert cli(*shlex.split(wrong["rerun"])[1:], cwd=tmp_path).returncode == 1


@pytest.mark.slow
def test_the_declared_release_has_only_known_faults(tmp_path):
    status, found = explore(tmp_path, "--seconds=20")
    assert (status, found["tried"] > 50) == (0, True)
    assert all(each["known_issue"] for each in found["findings"])


@pytest.mark.slow
def test_a_runtime_that_loads_nothing_is_not_green(tmp_path):
    status, found = explore(tmp_path, "--runtime=2026.3.1.0", "--suite=whisper", "--seconds=2")
    issues = [each["known_issue"] for each in found["findings"]]
    assert (status, issues) == (3, ["new-tokenizer-crashes-old-runtime"])
