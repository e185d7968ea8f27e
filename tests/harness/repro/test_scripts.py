"""The scripts for the harness's real calls. Their answers are given, since no model runs here."""

import ast
from functools import partial
from pathlib import Path

import msgspec
import pytest

from genai_compat.compare import assert_equal, assert_same_tokens
from genai_compat.compare.outputs import Output, Row
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.pipelines import folders, pipeline_named
from genai_compat.pipelines.llm import calls
from genai_compat.pipelines.witness import Witness
from genai_compat.repro.arguments import NotPortable
from genai_compat.repro.drafts import UNJUDGED, Draft
from genai_compat.repro.script import Failure, drafts
from genai_compat.repro.steps import RecordedCall, Recording
from genai_compat.results.format import Fault
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.backends import F32
from genai_compat.stages.calls import call
from genai_compat.stages.store import Store
from genai_compat.subjects import TextRequest

PACKAGES = {"openvino-genai": "2026.4.1.0"}
EXPECTED = {"text": "ab", "tokens": [1, 2], "score": -1.0}
OTHER_TOKENS = EXPECTED | {"tokens": [1, 3]}
METADATA_LINES = 8


def about_the_libraries(is_genai, question):
    if question.endswith("__version__"):
        return "2026.4.1.0" if is_genai else "5.5.0"
    return True


def written(cache, recipe=LLAMA, actual=OTHER_TOKENS, compare=assert_same_tokens, **changes):
    prompt, properties = changes.pop("prompt", "A cat"), F32 | changes.pop("properties", {})
    request = TextRequest(prompt, repetition_penalty=0.6, no_repeat_ngram_size=2)
    artifacts, export = Artifacts(Store(cache), print, ignore_caps=False), str(cache / "export")
    witness = Witness(
        pipeline_named("llm"), folders.checkpoint_of(recipe, artifacts).argument, False
    )
    pipe = call(calls.load, export, "CPU", properties).kept("pipelines")
    steps = [
        RecordedCall(request.ask(witness), False, [EXPECTED]),
        RecordedCall(call(calls.complete_tokens, pipe, [prompt], request.options), True, [actual]),
    ]
    exports = {export: folders.export_of(recipe, artifacts)}
    recording = Recording(steps, exports, harness_folders=(cache,), ask=about_the_libraries)
    reference, rows = (msgspec.convert(step.answer, list[Row]) for step in steps)
    with pytest.raises(AssertionError) as failed:
        compare(reference, Output(rows, margin=0.001))
    usual = {"test": "test_a", "packages": PACKAGES, "runtime_packages": PACKAGES}
    return drafts(Failure(error=failed.value, **usual | changes), recording)


@pytest.fixture
def scripts(tmp_path):
    return partial(written, tmp_path)


@pytest.mark.parametrize(("recipe", "most"), [(LLAMA, 120), (SMOLLM2, 60)], ids=str)
def test_a_script_is_short_and_stands_alone(scripts, tmp_path, recipe, most):
    text = scripts(recipe)[0].text
    assert len(text.splitlines()) + METADATA_LINES <= most
    assert max(map(len, text.splitlines())) <= 100
    for unwanted in ("genai_compat", str(tmp_path), str(Path.home()), "adapter", "stop_strings"):
        assert unwanted not in text
    assert "config.no_repeat_ngram_size = 2" in text


def test_telemetry_is_off_before_any_library_is_imported(scripts):
    text = scripts(SMOLLM2)[0].text
    start, found, rest = text.partition('HF_HUB_DISABLE_TELEMETRY="1"')
    assert found
    for library in ("huggingface_hub", "transformers", "openvino_genai"):
        assert (library in start, library in rest) == (False, True)


def test_a_score_is_judged_with_its_margin(scripts):
    draft = scripts(actual=EXPECTED | {"score": -1.5})[0]
    assert draft.text.endswith("sys.exit(not abs(expected - actual) <= 0.002)\n")


def test_derived_values_are_not_judged(scripts):
    def compare(reference, output):
        assert_equal(reference[0].tokens[::-1], output.rows[0].tokens[::-1], Fault.RUNTIME)

    found = scripts(compare=compare)
    assert {draft.status for draft in found} == {UNJUDGED}
    assert "The values differ at position 0" in found[0].text[-200:]


def test_outputs_that_part_at_a_tie_are_not_judged(scripts):
    assert {draft.status for draft in scripts(had_ties=True)} == {UNJUDGED}


def test_another_runtime_gets_its_own_environment(scripts):
    text = scripts(runtime_packages={"openvino-genai": "2026.3.0.0"})[0].text
    assert '"--with=openvino-genai==2026.3.0.0"' in text
    assert text.index("genai.LLMPipeline") < text.index("sys.exit()") < text.index("transformers")


def test_a_secret_stays_out(scripts, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up-secret")
    for draft in scripts(prompt="my made-up-secret", test="test_a[made-up-secret]"):
        assert "made-up-secret" not in draft.text


def test_the_name_of_a_test_stays_a_comment(scripts):
    text = scripts(test="a\nboom()\rboom()\n# /// script")[0].text
    assert "boom" not in ast.unparse(ast.parse(text))
    assert "\n# ///" not in text


def test_a_file_that_the_test_made_is_refused(scripts, tmp_path):
    (tmp_path / "own.safetensors").touch()
    with pytest.raises(NotPortable, match=r"own\.safetensors"):
        scripts(properties={"adapter": str(tmp_path / "own.safetensors")})


def test_a_draft_that_fails_for_another_reason_is_not_taken():
    draft = Draft("", 1, ["expected: [1]", "actual:   [2]"])
    assert draft.is_borne_out_by(1, "expected: [1]\nactual:   [2]")
    assert not draft.is_borne_out_by(1, "expected: [7]\nactual:   [2]")
    assert not draft.is_borne_out_by(1, "ImportError")
    assert not Draft("", None, []).is_borne_out_by(0, "")
