"""What a report says about a set of results."""

import pytest
from msgspec.structs import replace
from sample_results import record, result, saved

from genai_compat.errors import BadInput, ExitStatus
from genai_compat.known.judging import NOTE
from genai_compat.report.overview import overall_status, overview
from genai_compat.results.format import Fault, Outcome, ReferenceSummary, Selection, Stage
from genai_compat.results.runs import Run, read_runs, with_missing

QUICK = Selection(quick=True)
KNOWN = record("ngram", "known", observed=Outcome.MISMATCH, known_issue="n-grams", compared=True)


def table(runs, title):
    rows = next((each.rows for each in overview(runs).tables if each.title == title), [])
    return [[str(entry) for entry in row] for row in rows]


def known_export(name):
    return record(name, "known", observed=Outcome.ERROR, stage=Stage.EXPORT, known_issue="refused")


@pytest.mark.parametrize(
    ("run", "square"),
    [
        (result("5.5.0", record(), record("beams", "tie"), record("x", "unsupported")), "✓ 2/2"),
        (result("5.5.0", record(), record("beams", "mismatch")), "✗ 1/2"),
        (result("5.5.0", record(outcome="fixed")), "✗ 0/1"),
        (result("5.5.0", record(), KNOWN), "~ 1/2"),
        (result("5.5.0", KNOWN), "! 0/1"),
        (result("5.5.0", record("tokenizer"), known_export("a"), known_export("b")), "! 1/3"),
        (result("5.5.0", record(outcome="unsupported")), "–"),
        (result("5.5.0", record(), record("b", "error", stage=Stage.DOWNLOAD)), "? 1/2"),
        (result("5.5.0", record(), record("b", "crash", machine_trouble=True)), "? 1/2"),
        (result("5.5.0", record(), problems=["a file was not collected"]), "? 1/1"),
        (result("5.5.0", record(), selection=QUICK), "◐ 1/1"),
        (result("5.5.0", record(), selection=Selection(filters=("-k", "a"))), "◐ 1/1"),
        (result("5.5.0", record(), overrides={"with": "torch==2.9.1"}), "◐ 1/1"),
        (result("5.5.0", record(), complete=False), "◐ 1/1"),
    ],
)
def test_only_a_full_run_that_compared_and_agreed_is_green(tmp_path, run, square):
    [[_, whole, llm, *others]] = table(saved(tmp_path, run), "Cells × suites")
    assert whole == llm == square
    assert "✓" not in "".join(others)


def test_a_suite_that_compared_nothing_spoils_its_cell(tmp_path):
    runs = saved(tmp_path, result("5.5.0", record(), record(suite="vlm", compared=False)))
    assert table(runs, "Cells × suites")[0][1:4] == ["? 2/2", "✓ 1/1", "○ 1/1"]
    assert table(runs, "Could not test") == [["The vlm suite compared nothing", "5.5.0"]]


def test_rerunning_one_test_leaves_the_cell_red(tmp_path):
    rerun = result("5.5.0", record(), selection=Selection(filters=("one",)))
    runs = saved(tmp_path, result("5.5.0", record(outcome="mismatch")), rerun)
    assert table(runs, "Architectures × cells") == [["llama", "✗"]]
    assert overall_status(runs) is ExitStatus.INCOMPATIBLE


def rerun_of(*tests, started="2026-02", **fields):
    return result("5.5.0", *tests, selection=Selection(filters=("one",)), started=started, **fields)


@pytest.mark.parametrize(
    ("rerun", "rows", "broken"),
    [
        (rerun_of(record(outcome="crash")), [["llama", "✗"]], "5.5.0"),
        (rerun_of(record()), [["llama", "✓"]], ""),
        (rerun_of(record(model="phi")), [["llama", "✓"], ["phi", "◐"]], ""),
        (rerun_of(record(outcome="crash"), started="2025"), [["llama", "✓", "✗"]], ""),
        (rerun_of(record(outcome="crash"), overrides={"device": "GPU"}), [["llama", "✓", "✗"]], ""),
    ],
    ids=["fails", "passes", "new-model", "before-the-full-run", "not-the-plain-cell"],
)
def test_a_partial_run_adds_its_failures_and_models(tmp_path, rerun, rows, broken):
    runs = saved(tmp_path, result("5.5.0", record(), started="2026-01"), rerun)
    assert table(runs, "Architectures × cells") == rows
    [[_, agrees, _, shown_broken, *_]] = table(runs, "Supported ranges")
    assert (agrees, shown_broken) == ("" if broken else "5.5.0", broken)


def test_a_build_that_is_being_certified_has_a_grid_of_models(tmp_path):
    runs = saved(tmp_path, result("5.5.0", record(outcome="crash"), runtime="2026.5.0.0-abc"))
    assert table(runs, "Architectures × cells") == [["llama", "✗"]]


def test_tokenizers_stand_apart_from_architectures(tmp_path):
    shape = replace(record(model="nfc"), id="tests/llm/test_tokenizer_encoding.py::test_a[nfc]")
    runs = saved(tmp_path, result("5.5.0", record(), shape))
    assert table(runs, "Architectures × cells") == [["llama", "✓"]]
    assert table(runs, "Tokenizers × cells") == [["nfc", "✓"]]


def test_an_awaited_cell_without_a_full_result_is_missing(tmp_path):
    runs = saved(tmp_path, result("4.9.0", record()), result("5.5.0", record(), selection=QUICK))
    awaited = [Run.awaited(f"transformers-{v}", v) for v in ("5.5.0", "4.10.0", "4.9.0")]
    runs = with_missing(runs, awaited)
    assert [row[:2] for row in table(runs, "Cells × suites")] == [
        ["transformers-4.9.0", "✓ 1/1"],
        ["transformers-4.10.0", "∅"],
        ["transformers-5.5.0", "∅"],
        ["transformers-5.5.0 (quick)", "◐ 1/1"],
    ]
    assert overall_status(runs) is ExitStatus.COULD_NOT_TEST


def test_runtimes_have_their_own_grid(tmp_path):
    runs = saved(
        tmp_path,
        result("4.55.4", record(), record(suite="whisper")),
        result("4.55.4", record(), record(outcome="crash", suite="whisper"), runtime="2025.3.0.0"),
        result("5.5.0", record(), runtime="2025.10.0.0"),
    )
    assert [row for row in table(runs, "Exporters × runtimes") if "·" not in row] == [
        ["4.55.4: all", "✓", "✗", ""],
        ["4.55.4: llm", "✓", "✓", ""],
        ["4.55.4: whisper", "✓", "✗", ""],
        ["5.5.0: all", "", "", "✓"],
        ["5.5.0: llm", "", "", "✓"],
    ]
    assert table(runs, "Failures")[0][-1] == "4.55.4 on 2025.3.0.0"


def test_a_known_issue_is_shown_with_its_reason_and_its_exporter(tmp_path):
    exporter = "4.53.3-optimum-intel-1.25.2-genai-2025.3.0.0"
    explained = replace(KNOWN, reason="Only beams ban them.", remedy="Use beams.")
    runs = saved(tmp_path, result(exporter, explained))
    [[_, cause, remedy, *_, where]] = table(runs, "Known issues")
    assert (cause, remedy) == ("known mismatch: n-grams: Only beams ban them.", "Use beams.")
    assert where == "4.53.3/1.25.2/2025.3.0.0"


@pytest.mark.parametrize("fault", Fault)
def test_a_fault_of_transformers_is_not_laid_at_another_door(tmp_path, fault):
    known = replace(KNOWN, fault=fault, known_issue="early", reason="transformers starts early.")
    [[_, cause, *_]] = table(saved(tmp_path, result("4.46.3", known)), "Known issues")
    assert cause == "known mismatch: early: transformers starts early."


@pytest.mark.parametrize(
    ("test", "advice"),
    [
        (record(outcome="mismatch", fault=Fault.EXPORT), "report that to optimum-intel."),
        (record(outcome="mismatch", message=f"Wrong{NOTE}not recorded"), "A known issue names"),
        (record(outcome="fixed", known_issue="old"), "Narrow the known issue"),
    ],
)
def test_a_failure_says_what_to_do(tmp_path, test, advice):
    assert advice in table(saved(tmp_path, result("5.5.0", test)), "Failures")[0][2]


def test_one_broken_export_is_one_line(tmp_path):
    def refusals(version):
        return [
            record(f"t{n}", "error", model=model, stage=Stage.EXPORT, message=message)
            for model in ("llama", "gemma")
            for message in [f"Cannot export {model} in /tmp/{version}x: {version} is too old"]
            for n in range(50)
        ]

    runs = saved(tmp_path, *(result(v, *refusals(v)) for v in ("4.51.3", "4.52.4", "4.53.3")))
    [[count, cause, _, models, _, cells]] = table(runs, "Failures")
    assert (count, models, cells) == ("✗ 300", "llama, gemma", "4.51.3 – 4.53.3")
    assert cause.startswith("error at export: Cannot export llama")


def test_different_causes_stay_apart(tmp_path):
    def error(port):
        message = f"Exception from src/core.cpp:79:\nPort for tensor name {port} was not found."
        return record(port, "error", stage=Stage.GENERATE, message=message)

    wrong = [
        record(name, "mismatch", model=model, fault=fault)
        for fault, names, models in [
            (Fault.RUNTIME, ["ngram"], ["llama", "phi3"]),
            (Fault.EXPORT, ["greedy", "beams"], ["gemma"]),
        ]
        for name in names
        for model in models
    ]
    runs = saved(tmp_path, result("5.5.0", error("beam_idx"), error("cache_position"), *wrong))
    assert [row[1:4:2] for row in table(runs, "Failures")] == [
        ["mismatch in runtime", "llama, phi3"],
        ["mismatch in export", "gemma"],
        ["error at generate: Port for tensor name beam_idx was not found.", "llama"],
        ["error at generate: Port for tensor name cache_position was not found.", "llama"],
    ]


def test_supported_ranges_break_at_anything_but_agreement(tmp_path):
    runs = saved(
        tmp_path,
        result("4.40.2", record(outcome="unsupported")),
        *(result(version, record()) for version in ("4.41.2", "4.42.4", "4.44.2", "5.2.0")),
        result("5.0.0", record(outcome="crash")),
        result("5.1.0", record(), KNOWN),
        result("5.3.0", record(), selection=QUICK),
    )
    runs = with_missing(runs, [Run.awaited("transformers-4.43.4", "4.43.4")])
    assert table(runs, "Supported ranges") == [
        ["llama", "4.41.2 – 4.42.4, 4.44.2, 5.2.0", "5.1.0", "5.0.0", "4.40.2", "4.43.4, 5.3.0"]
    ]


def test_drift_shows_where_both_sides_changed_together(tmp_path):
    def spaces(version, ids, **fields):
        reference = ids and ReferenceSummary(digest=ids, excerpt=ids)
        return result(version, record("spaces", model="smollm2", reference=reference), **fields)

    right, wrong = "[81, 256, 33]", "[81, 216, 216, 33]"
    cut = ReferenceSummary(digest="cut short", excerpt="[81")
    runs = saved(
        tmp_path,
        spaces("5.0.0", right),
        spaces("5.1.0", None),
        result(
            "5.1.1", record("spaces", "crash", model="smollm2", stage=Stage.LOAD, reference=cut)
        ),
        spaces("5.2.0", right),
        spaces("5.0.0", "[1]", overrides={"with": "tokenizers==1"}),
        spaces("5.3.0", wrong),
        spaces("5.10.0", wrong),
    )
    assert table(runs, "Reference drift") == [
        ["5.2.0 → 5.3.0", "smollm2", "1: test_spaces", right, wrong]
    ]


def test_tests_that_no_cell_tries_are_listed(tmp_path):
    never = record("never", "unsupported", message="needs an NPU")
    runs = saved(
        tmp_path,
        result("4.40.2", never, record(outcome="unsupported")),
        result("5.5.0", never, record()),
    )
    assert table(runs, "Unsupported everywhere") == [["1", "needs an NPU", never.id]]


def test_two_results_of_one_run_are_refused(tmp_path):
    [run] = saved(tmp_path, result("5.5.0", record()))
    (tmp_path / "copy.JSON").write_bytes(run.path.read_bytes())
    with pytest.raises(BadInput, match=r"copy\.JSON and .* both results of 'transformers-5.5.0'"):
        read_runs(tmp_path)


def test_a_pass_cannot_hide_a_failure_with_the_same_id(tmp_path):
    with pytest.raises(BadInput, match=r"test_greedy.* 2 times"):
        saved(tmp_path, result("5.5.0", record(outcome="mismatch"), record()))


def test_other_files_beside_the_results_are_passed_over(tmp_path):
    for name in ("a.xml", "a.lock", "a.txt", "._a.json"):
        (tmp_path / name).write_text("not a result")
    assert len(saved(tmp_path, result("5.5.0", record()))) == 1
