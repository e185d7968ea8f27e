"""Faults that people have met, through the command, on the real libraries and the usual cache."""

import shutil

import pytest
from command_line import cli, results

from genai_compat.paths import PROJECT

WHISPER = "tests/whisper/test_transcription.py::test_short[whisper-tiny]"
LLAMA = "tests/llm/test_greedy.py::test_greedy[llama-stateful]"
OF_2025_3 = ("--transformers=4.53.3", "--optimum-intel=1.25.2", "--genai=2025.3")
OF_2025_4 = ("--transformers=4.55.4", "--optimum-intel=1.26.1", "--genai=2025.4.1.0")


@pytest.fixture
def run(tmp_path):
    """The exit status, and the records of each GenAI release that ran."""

    def run(*options, tests):
        status = cli("run", "--no-known-issues", *options, "--", *tests, cwd=tmp_path)
        print(status.stdout, status.stderr)
        found = results(tmp_path / "results").values()
        return status.returncode, {
            result["runtime_packages"]["openvino-genai"]: result["tests"] for result in found
        }

    return run


def on(*releases):
    return [f"--runtime={release}" for release in releases]


def assert_failed(records, outcome, stage, words):
    assert {(record["outcome"], record["stage"]) for record in records} == {(outcome, stage)}
    assert all(words in record["message"] for record in records)


def outcomes(records):
    return [record["outcome"] for record in records]


@pytest.mark.slow
def test_whisper_without_cache_position_needs_2025_4(run):
    status, found = run(*OF_2025_4, *on("2025.3", "2025.4.0.0"), tests=[WHISPER])
    assert_failed(found["2025.3.0.0"], "error", "generate", "cache_position was not found")
    assert (status, outcomes(found["2025.4.0.0"])) == (1, ["pass"])


@pytest.mark.slow
def test_stateless_whisper_runs_only_in_a_window_of_releases(run):
    _, found = run(
        "--transformers=4.40", *on("2025.3", "2025.4.1.0", "2026.4.1.0"), tests=[WHISPER]
    )
    assert_failed(found["2025.3.0.0"], "error", "generate", "cache_position was not found")
    assert outcomes(found["2025.4.1.0"]) == ["pass"]
    assert_failed(found["2026.4.1.0"], "error", "generate", "beam_idx was not found")


def test_a_new_tokenizer_crashes_an_old_runtime_and_the_run_goes_on(run):
    tests = [LLAMA, LLAMA.replace("llama", "qwen2")]
    _, found = run("--transformers=5.5.0", *on("2026.3.1.0", "2026.4.0.0"), tests=tests)
    assert_failed(found["2026.3.1.0"], "crash", "load", "SIGSEGV")
    assert len(found["2026.3.1.0"]) == 2
    # This release imports only beside the OpenVINO of the same patch.
    assert outcomes(found["2026.4.0.0"]) == ["pass", "pass"]


@pytest.mark.slow
def test_a_runtime_that_is_known_to_load_nothing_is_not_green(tmp_path):
    done = cli("run", "--runtime=2026.3.1.0", "--quick", "--suite=vlm", cwd=tmp_path)
    (result,) = results(tmp_path / "results").values()
    assert {record["observed"] for record in result["tests"]} == {"crash", None}
    assert done.returncode == 3


@pytest.mark.slow
def test_a_tokenizer_of_2025_3_does_not_load_on_2025_0(run):
    _, found = run(*OF_2025_3, *on("2025.0"), tests=[LLAMA])
    assert_failed(found["2025.0.0.0"], "error", "load", "Cannot create Truncate layer")


@pytest.mark.slow
def test_an_old_exporter_runs_with_the_pytest_and_the_genai_of_its_day(run):
    mix = ("--transformers=4.48.3", "--optimum-intel=1.22.0", "--genai=2025.0")
    status, found = run(*mix, tests=[LLAMA])
    assert (status, outcomes(found["2025.0.0.0"])) == (0, ["pass"])


def test_a_pair_that_installs_and_cannot_export_is_red(run):
    status, found = run("--transformers=4.53.3", "--optimum-intel=2.4.0", tests=[LLAMA])
    assert_failed(found["2026.4.1.0"], "error", "export", "4.57")
    assert status == 1


def test_a_fault_that_both_sides_share_shows_against_the_tokenizer_file(run):
    witnesses = ("transformers_against_file", "genai_against_file", "genai_against_transformers")
    case = "tests/llm/test_tokenizers.py::test_{}[smollm2-tokenizer-spaces-before-digit]"
    _, found = run("--transformers=5.5.0", tests=map(case.format, witnesses))
    records = {record["id"]: record for record in found["2026.4.1.0"]}
    seen = [(records[id_]["outcome"], records[id_]["fault"]) for id_ in map(case.format, witnesses)]
    assert seen == [("mismatch", "reference"), ("mismatch", "tokenizer"), ("pass", None)]


@pytest.mark.slow
def test_the_example_of_own_tests_runs(tmp_path):
    project = shutil.copytree(PROJECT / "examples" / "own_tests", tmp_path / "project")
    assert cli("lock", "--matrix=compat.toml", cwd=project).returncode == 0
    done = cli("run", "--matrix=compat.toml", "--all", "--", "my_tests", cwd=project)
    (result,) = results(project / "results").values()
    assert (done.returncode, outcomes(result["tests"])) == (0, ["pass", "pass"])
    assert all(record["compared"] for record in result["tests"])
