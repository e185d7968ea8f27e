"""Runs on the real libraries that examine nothing, and hand-picked ones that do."""

import pytest
from command_line import cli, results

GREEDY = "tests/llm/test_greedy.py"
LLAMA = f"{GREEDY}::test_greedy[llama-stateful]"
WHISPER = ["--suite=whisper", "--quick", "--runtime=2026.3"]
BF16 = '--ov-config={"INFERENCE_PRECISION_HINT": "bf16"}'


def case(name, status, words, *arguments, slow=False):
    return pytest.param(arguments, status, words, id=name, marks=[pytest.mark.slow] * slow)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        case("unsupported", 3, "are unsupported", "--", GREEDY, "-k", "gemma-stateful"),
        case("bf16", 3, "are unsupported", "--quick", BF16),
        case("absent-device", 3, "has no GPU.9", "--quick", "--device=GPU.9"),
        case("probe", 3, "not examined", "--", "tests/llm/test_latency_probe.py", "-k", "beams"),
        case("graph", 0, "1 pass", "--", "tests/llm/test_graph.py::test_stateful_cache[llama]"),
        case("known-mismatch", 0, "known;", "--", "-k", "ngram_without_beams and llama"),
        case("crashes", 3, "known issues: ", "--runtime=2026.3", "--", LLAMA, slow=True),
        case("suite", 3, "whisper suite compared nothing", *WHISPER, slow=True),
        case("filtered", 3, "compared nothing", *WHISPER, "--", f"--deselect={GREEDY}", slow=True),
        case("too-old", 3, "oldest that can", "--runtime=2024.4", "--", LLAMA, slow=True),
    ],
)
def test_run_and_report_give_one_status(tmp_path, arguments, status, words):
    run, report = cli("run", *arguments, cwd=tmp_path), cli("report", tmp_path / "results")
    assert (run.returncode, report.returncode) == (status, status), run.stdout + run.stderr
    assert words in run.stdout
    assert len(results(tmp_path / "results")) == 1
