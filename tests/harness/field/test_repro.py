"""`genai-compat repro` on real faults, and its scripts on the real libraries."""

import subprocess
import sys

import pytest
from command_line import cli

from genai_compat.cli.options import CellOptions
from genai_compat.environments.building import build
from genai_compat.environments.leases import lease
from genai_compat.running.targets import find_targets

CELL = "--transformers=5.5.0"
NGRAM = "tests/llm/test_options.py::test_no_repeat_ngram_without_beams"
OWN_TEST = """
import pytest
from genai_compat.models.tiny_llms import LLAMA

def count_tokens(pipe, prompt):
    return pipe.generate([prompt], max_new_tokens=3).perf_metrics.get_num_generated_tokens()

@pytest.mark.models(LLAMA)
def test_count(llm):
    assert llm.in_runtime(count_tokens, "Hello") == 4, "not four tokens"
"""
UNEXPORTABLE = """
import pytest
from genai_compat.models.tiny_llms import LLAMA

@pytest.mark.models(LLAMA.variant("odd", export_flags=("--task", "image-classification")))
def test_export(llm):
    llm.export
"""


@pytest.fixture
def repro(tmp_path):
    """The script for a failure in the results, which the fixture makes if a test is given."""

    def repro(test, *options, typed=None):
        if test:
            cli("run", CELL, *options, "--", test, cwd=tmp_path)
        done = cli("repro", "results", typed or test, "--out=repro.py", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        script = (tmp_path / "repro.py").read_text(encoding="utf-8")
        assert "genai_compat" not in script
        return script

    return repro


@pytest.fixture
def run_in_the_cell(tmp_path):
    def run(script):
        (tmp_path / "edited.py").write_text(script, encoding="utf-8")
        with lease():
            (target,) = find_targets(CellOptions(transformers=["5.5.0"]).choice())
            cell = build(target.cell.spec)
            return finished([cell.python, "edited.py"], tmp_path, cell.variables())

    return run


def finished(command, folder, variables=None):
    return subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, encoding="utf-8", check=False
    )


def answers(done):
    expected, actual = done.stdout.splitlines()[-2:]
    assert (expected[:10], actual[:10]) == ("expected: ", "actual:   "), done.stderr
    return expected[10:], actual[10:]


def assert_shows_a_difference(done):
    expected, actual = answers(done)
    assert (done.returncode, expected != actual) == (1, True)


def assert_is_short(script, lines):
    assert len(script.splitlines()) <= lines
    assert max(map(len, script.splitlines())) <= 100


def test_a_failed_export(repro, tmp_path):
    """A failure is never stored, so the exporter is called however full the cache is."""
    (tmp_path / "test_own.py").write_text(UNEXPORTABLE, encoding="utf-8")
    script = repro("test_own.py::test_export[llama-odd]")
    assert '"optimum-cli"' in script
    assert "image-classification" in script


@pytest.mark.slow
def test_a_tokenizer_that_the_converter_refuses(repro, run_in_the_cell):
    test = "tests/llm/test_tokenizer_encoding.py::test_genai_against_file[rare-nmt-texts]"
    done = run_in_the_cell(repro(test))
    assert done.returncode == 1
    assert "Normalizer type 'Nmt' is not supported" in done.stderr


@pytest.mark.slow
def test_a_tiny_model_with_uv(repro, tmp_path):
    assert_is_short(repro(f"{NGRAM}[llama]", typed="ngram-ban-needs-beams"), 120)
    assert_shows_a_difference(finished([sys.executable, "-m", "uv", "run", "repro.py"], tmp_path))


@pytest.mark.slow
def test_a_script_passes_once_the_difference_is_gone(repro, run_in_the_cell):
    script = repro(f"{NGRAM}[llama]").replace("no_repeat_ngram_size=2", "no_repeat_ngram_size=0")
    done = run_in_the_cell(script)
    assert (done.returncode, len(set(answers(done)))) == (0, 1)


@pytest.mark.slow
def test_a_hub_model(repro, run_in_the_cell):
    script = repro(f"{NGRAM}[smollm2]")
    assert_is_short(script, 60)
    assert_shows_a_difference(run_in_the_cell(script))


@pytest.mark.slow
def test_a_score(repro, run_in_the_cell):
    script = repro("tests/llm/test_backends.py::test_speculative_scores[llama]")
    assert "<= 0.0024" in script
    done = run_in_the_cell(script)
    expected, actual = map(float, answers(done))
    assert (done.returncode, abs(expected - actual) > 0.0024) == (1, True)


@pytest.mark.slow
def test_a_picture(repro, run_in_the_cell):
    script = repro("tests/vlm/test_images.py::test_one_image[gemma3-stateful]")
    assert_is_short(script, 160)
    assert_shows_a_difference(run_in_the_cell(script))


@pytest.mark.slow
def test_a_tokenizer(repro, run_in_the_cell):
    test = "test_genai_against_file[smollm2-tokenizer-spaces-before-digit]"
    done = run_in_the_cell(repro(f"tests/llm/test_tokenizers.py::{test}"))
    assert (done.returncode, answers(done)) == (1, ("[81, 256, 33]", "[81, 216, 216, 33]"))


@pytest.mark.slow
def test_an_error_of_whisper(repro, run_in_the_cell):
    test = "tests/whisper/test_transcription.py::test_language_given[whisper-tiny-german]"
    done = run_in_the_cell(repro(test, typed="whisper-language-name"))
    assert done.returncode == 1
    assert "german must be provided in 'lang_to_id'" in done.stderr


@pytest.mark.slow
def test_a_crash_of_another_runtime(repro, tmp_path):
    script = repro("tests/llm/test_greedy.py::test_greedy[llama-stateful]", "--runtime=2026.3")
    assert "--with=openvino-genai==2026.3" in script
    done = finished([sys.executable, "-m", "uv", "run", "repro.py"], tmp_path)
    assert done.returncode != 0
    assert "Segmentation fault" in done.stderr


@pytest.mark.slow
def test_an_own_function_whose_answer_the_test_judged(repro, run_in_the_cell, tmp_path):
    (tmp_path / "test_own.py").write_text(OWN_TEST)
    script = repro("test_own.py::test_count[llama]")
    assert "def count_tokens(pipe, prompt):" in script
    done = run_in_the_cell(script)
    assert (done.returncode, done.stdout.splitlines()[-2].split()) == (2, ["GenAI:", "3"])
    assert "not four tokens" in done.stdout


@pytest.mark.slow
def test_a_result_of_check(repro, run_in_the_cell, tmp_path):
    """The model is a script's tiny checkpoint, with the option that GenAI ignores as a default."""
    building = repro(f"{NGRAM}[llama]").partition("# The reference")[0]
    run_in_the_cell(building)
    (model,) = tmp_path.glob("repro-*/checkpoint")
    settings = '{"eos_token_id": 102, "no_repeat_ngram_size": 1}'
    (model / "generation_config.json").write_text(settings)
    assert (
        cli("check", model, CELL, "--", "tests/check/test_settings.py", cwd=tmp_path).returncode
        == 1
    )
    script = repro(None, typed="no_repeat_ngram_size")
    assert_shows_a_difference(run_in_the_cell(script))
