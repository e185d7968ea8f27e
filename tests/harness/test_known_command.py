"""Asking which known issues hit some versions and a model."""

import json

import pytest
from command_line import cli
from sample_results import record, result

from genai_compat.errors import BadInput
from genai_compat.known.issues import load
from genai_compat.known.lookup import hits, suspects
from genai_compat.models.catalogue import configs_named
from genai_compat.results.format import Fault, Stage

WINDOW = "paged-attention-ignores-sliding-window"
NGRAM = "ngram-ban-needs-beams"
CRASH = "new-tokenizer-crashes-old-runtime"
ISSUES = load()


@pytest.mark.parametrize(
    ("model", "inside", "outside"),
    [
        ("mistral", {WINDOW, NGRAM, "mistral-export-fails"}, {"whisper-language-name"}),
        ("llama", {NGRAM, CRASH}, {WINDOW, "mistral-export-fails", "gemma3-export-fails"}),
        ("Gemma 3", {WINDOW, "gemma3-export-fails"}, {"null-crop-size-is-refused"}),
        ("gemma3_text", {WINDOW}, {"gemma3-export-fails"}),
        ("gemma2", {WINDOW}, {"mistral-export-fails"}),
        ("Qwen2.5-VL", {"null-crop-size-is-refused"}, {"qwen2-vl-video-time-scale", WINDOW}),
        ("whisper-tiny", {"whisper-language-name", CRASH}, {NGRAM}),
        ("minilm", {CRASH}, {NGRAM, "whisper-needs-cache-position"}),
    ],
)
def test_the_issues_of_a_model(model, inside, outside):
    configs = configs_named(model)
    names = {issue.name for issue in ISSUES for config in configs if hits(issue, config)}
    assert names & (inside | outside) == inside


def test_a_misspelt_model_gets_a_suggestion():
    with pytest.raises(BadInput, match="Did you mean 'mistral'"):
        configs_named("mistrel")


@pytest.mark.parametrize(
    ("options", "found"),
    [
        (["--transformers=4.52"], {WINDOW}),
        (["--transformers=5.5.0"], set()),
        (["--transformers=5.5.0", "--runtime=2026.3"], {CRASH}),
        (["--transformers=5.5.0", "--with=transformers==4.50.0"], {WINDOW}),
    ],
)
def test_the_issues_of_some_versions_with_no_install(tmp_path, options, found):
    (tmp_path / "config.json").write_text('{"model_type": "mine", "sliding_window": 8}')
    cache = tmp_path / "cache"
    done = cli("known", *options, "--model", tmp_path, "--json", GENAI_COMPAT_CACHE=str(cache))
    assert {each["name"] for each in json.loads(done.stdout)} & {WINDOW, CRASH} == found
    assert not list(cache.rglob("pyvenv.cfg"))


def test_people_read_the_cause_and_the_remedy(tmp_path):
    text = " ".join(cli("known", GENAI_COMPAT_CACHE=str(tmp_path)).stdout.split())
    (issue,) = (each for each in ISSUES if each.name == NGRAM)
    assert f"cause {issue.reason} remedy {issue.remedy}" in text


MISMATCH = record(outcome="mismatch", fault=Fault.RUNTIME, traits=("paged",))
REFUSAL = "rotary_emb_forward() missing 1 required positional argument: 'position_ids'"


@pytest.mark.parametrize(
    ("failure", "options", "names"),
    [
        (MISMATCH, {"no_repeat_ngram_size": 3}, [NGRAM]),
        (MISMATCH, {"no_repeat_ngram_size": 0, "num_beams": 1, "min_new_tokens": 4}, []),
        (
            record(outcome="error", stage=Stage.EXPORT, message=REFUSAL),
            {},
            ["mistral-export-fails"],
        ),
        (record(outcome="error", stage=Stage.EXPORT, message="Something else"), {}, []),
    ],
)
def test_what_could_explain_a_failure(failure, options, names):
    config = {"model_type": "mistral", "sliding_window": None}
    version = "4.41.2" if failure.stage else "5.5.0"
    assert [each.name for each in suspects(result(version), failure, config, options)] == names
