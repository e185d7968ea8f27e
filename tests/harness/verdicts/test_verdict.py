"""The status of a result: 0 only where GenAI or an export was examined, whatever the filter."""

import json
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_results import record, result, saved

from genai_compat.cli import report
from genai_compat.errors import worst
from genai_compat.matrix.cells import Runtime, Target
from genai_compat.matrix.declared import load_matrix
from genai_compat.report.overview import overall_status
from genai_compat.results import storage
from genai_compat.results.diff import diff, diff_status
from genai_compat.results.format import Outcome, Record, Selection, Stage
from genai_compat.results.runs import read_runs
from genai_compat.results.verdict import as_grid, exit_status, gaps
from genai_compat.running import scheduling, suite


def made(file, outcome="pass", *, suite="llm", examined=False, **fields):
    test = f"tests/{suite}/test_{file}.py::test_it[{outcome}]"
    return Record(id=test, outcome=Outcome(outcome), suite=suite, examined=examined, **fields)


def stopped(file="greedy", stage=Stage.LOAD, **fields):
    return made(file, "known", observed=Outcome.CRASH, stage=stage, known_issue="dies", **fields)


COMPARED = made("greedy", compared=True, examined=True)
GRAPH = made("graph", examined=True, export_only=True)
PROBE = made("latency_probe")
OWN = made("mine", suite="", own=True)
UNSUPPORTED = made("greedy", "unsupported")
WRONG = made("options", "known", observed=Outcome.MISMATCH, examined=True, known_issue="wrong")
WHISPER = [made("latency_probe", suite="whisper"), stopped(suite="whisper")]
PICKED = {"filters": ("-k=llama",)}
CANDIDATE = "2026.3.0.0-12345678"


@pytest.mark.parametrize(
    ("tests", "selection", "status"),
    [
        pytest.param([stopped()], PICKED, 3, id="all-stopped"),
        pytest.param([UNSUPPORTED], PICKED, 3, id="all-unsupported"),
        pytest.param([UNSUPPORTED], {"quick": True}, 3, id="all-unsupported-unfiltered"),
        pytest.param([UNSUPPORTED, OWN], {"suites": ("llm",)}, 3, id="named-suite-unsupported"),
        pytest.param([PROBE], PICKED, 3, id="only-a-probe"),
        pytest.param([GRAPH], {}, 3, id="a-suite-of-graph-checks"),
        pytest.param([GRAPH, stopped()], {}, 3, id="nothing-loads"),
        pytest.param([GRAPH, stopped()], PICKED, 3, id="nothing-loads-filtered"),
        pytest.param([OWN, stopped(suite="")], PICKED, 3, id="own-test-beside-a-crash"),
        pytest.param([stopped(examined=True)], PICKED, 3, id="stopped-after-a-look"),
        pytest.param(WHISPER, {"suites": ("whisper",)}, 3, id="suite"),
        pytest.param(WHISPER, {"suites": ("whisper",), **PICKED}, 3, id="suite-filtered"),
        pytest.param([COMPARED, *WHISPER], {"suites": ("llm", "whisper")}, 3, id="one-of-two"),
        pytest.param(
            [COMPARED, *WHISPER], {"filters": ("tests/llm", "tests/whisper")}, 3, id="folders"
        ),
        pytest.param([COMPARED], {"suites": ("llm", "vlm")}, 3, id="suite-with-no-test"),
        pytest.param([COMPARED, made("a", suite="vlm")], {}, 3, id="idle-for-no-reason"),
        pytest.param([COMPARED, made("a", "error", machine_trouble=True)], {}, 3, id="disk"),
        pytest.param([], {}, 3, id="empty"),
        pytest.param([COMPARED, *WHISPER], {}, 0, id="a-cell-stands-on-its-other-suites"),
        pytest.param([GRAPH], PICKED, 0, id="graph-check"),
        pytest.param([GRAPH, stopped("graph")], PICKED, 0, id="most-graph-checks"),
        pytest.param([WRONG], PICKED, 0, id="known-mismatch"),
        pytest.param([OWN], PICKED, 0, id="own-test"),
        pytest.param([OWN], {}, 0, id="own-suite"),
        pytest.param([made("a", "fixed")], {}, 1, id="fixed"),
        pytest.param([made("a", "error", stage=Stage.DOWNLOAD), made("a", "timeout")], {}, 1),
    ],
)
def test_status(tests, selection, status):
    assert exit_status(result("5.5.0", *tests, selection=Selection(**selection))) == status


def test_the_gap_names_the_known_issues():
    (gap,) = gaps(result("5.5.0", stopped()))
    assert gap == "GenAI was not examined, because of known issues: dies."


@pytest.mark.parametrize(("test", "status"), [(OWN, 3), (GRAPH, 3), (WRONG, 0)])
def test_only_a_test_that_reached_a_candidate_passes_it(test, status):
    picked = result("5.5.0", test, runtime=CANDIDATE, selection=Selection(**PICKED))
    assert exit_status(picked) == status


def test_a_result_that_lost_tests():
    assert exit_status(result("5.5.0", COMPARED, collected=600)) == 3


@pytest.mark.parametrize(
    ("broken", "other", "tests", "statuses"),
    [
        ("2026.3.0.0", None, [COMPARED], [0, 0]),
        ("2026.3.0.0", "2026.4.0.0", [COMPARED], [0, 0]),
        ("2026.3.0.0", "2026.2.0.0", [stopped()], [3, 3]),
        (CANDIDATE, None, [COMPARED], [3, 0]),
        (None, "2026.4.0.0", [COMPARED], [3, 0]),
    ],
)
def test_only_a_release_is_excused_by_another_runtime(broken, other, tests, statuses):
    pair = [result("5.5.0", stopped(), runtime=broken), result("5.5.0", *tests, runtime=other)]
    assert [exit_status(each) for each in as_grid(pair)] == statuses


def test_a_result_is_not_excused_by_one_that_merely_lies_beside_it(tmp_path):
    broken = result("5.5.0", stopped(), runtime="2026.3.0.0")
    assert overall_status(saved(tmp_path, broken, result("5.5.0", COMPARED))) == 3


def as_released(folder, *results):
    """Saved without the fields that came after 0.1.0."""
    for number, each in enumerate(results):
        data = msgspec.to_builtins(each)
        for name in ("matrix", "compared_on", "collected"):
            del data[name]
        for test in data["tests"]:
            del test["examined"], test["own"]
        (folder / f"{number}.json").write_text(json.dumps(data))
    return read_runs(folder)


@pytest.mark.parametrize(("test", "status"), [(GRAPH, 0), (OWN, 0), (WRONG, 0), (PROBE, 3)])
def test_a_result_of_the_first_release(tmp_path, test, status):
    runs = as_released(tmp_path, result("5.5.0", test, selection=Selection(**PICKED)))
    assert overall_status(runs) == status


def test_a_grid_of_the_first_release_keeps_its_meaning(tmp_path):
    broken = result("5.5.0", stopped(), runtime="2026.3.0.0")
    assert overall_status(as_released(tmp_path, broken)) == 3
    assert overall_status(as_released(tmp_path, broken, result("5.5.0", COMPARED))) == 0


def test_a_result_of_the_first_release_names_its_matrix_in_its_command(tmp_path):
    own = result("5.5.0", record())
    own.rerun = "genai-compat run '--matrix=my dir/compat.toml' --transformers 5.5.0"
    assert as_released(tmp_path, own)[0].name == "compat: transformers-5.5.0"


RECORDS = st.sampled_from([COMPARED, GRAPH, PROBE, OWN, UNSUPPORTED, WRONG, *WHISPER]) | st.builds(
    made,
    st.sampled_from("ab"),
    st.sampled_from(Outcome),
    suite=st.sampled_from(["", "llm", "vlm"]),
    examined=st.booleans(),
    compared=st.booleans(),
    own=st.booleans(),
    stage=st.none() | st.sampled_from(Stage),
    observed=st.none() | st.sampled_from(Outcome),
)
SELECTIONS = st.builds(
    Selection,
    suites=st.sampled_from([(), (), ("llm",), ("llm", "whisper")]),
    filters=st.sampled_from([(), ("tests/llm",), ("-k=a",)]),
)
ENDINGS = st.tuples(
    st.lists(RECORDS, max_size=4, unique_by=lambda test: test.id),
    st.sampled_from([{}] * 4 + [{"complete": False}, {"problems": ["p"]}, {"collected": 9}]),
    st.sampled_from([None] * 4 + [1, -9]),
)
CELL = load_matrix().default


@settings(max_examples=200, deadline=None)
@given(
    st.dictionaries(st.sampled_from([None, "2026.3", "2026.4", CANDIDATE]), ENDINGS, min_size=1),
    SELECTIONS,
)
def test_run_and_report_agree_on_any_result(endings, selection):
    """All of `run` from the moment that pytest ends, with any result and any status of its own."""

    def pytest_ends(cell, runtime, plan, output):
        name = runtime and runtime.name
        tests, fields, status = endings[name]
        left = result("5.5.0", *tests, runtime=name, selection=selection, **fields)
        receipt = plan.out / "receipt"
        receipt.write_text(str(storage.save(left, plan.out)))
        run = suite.Execution(cell=cell, runtime=runtime)
        return suite._finished(run, left, receipt, status or exit_status(left))

    runtimes = tuple(name and Runtime(name=name, spec=CELL.spec, argument=name) for name in endings)
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        out, page = Path(name), Path(name, "page.md")
        patch.setattr(scheduling, "run_suite", pytest_ends)
        target = Target(cell=CELL, runtimes=runtimes)
        runs = list(scheduling.run_targets([target], suite.RunPlan(out=out), jobs=1))
        form = report.Format.ANNOTATIONS
        assert report.command(out, form, page) == worst(run.status for run in runs)
        for run in runs:
            assert report.command(run.path, form, page) == run.status
            assert bool(page.read_text()) == bool(run.status)
            # A failure on both sides is no regression, but what was not tested stays so.
            same = read_runs(run.path)
            assert run.status == 1 or diff_status(diff(same, same)) == run.status
