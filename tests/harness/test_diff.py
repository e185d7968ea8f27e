"""What `diff` makes of two sets of results."""

import shlex

import pytest
from sample_results import record, result, saved

from genai_compat.errors import ExitStatus
from genai_compat.report.changes import changes
from genai_compat.results.diff import Transition, diff, diff_status
from genai_compat.results.format import Selection, Stage

STEADY = record("steady")
WRONG = record(outcome="mismatch")
QUOTED_ID = shlex.quote(WRONG.id)


@pytest.fixture
def compare(tmp_path):
    return lambda old, new: diff(saved(tmp_path / "o ld", *old), saved(tmp_path / "new", *new))


def cell(outcome):
    if outcome == "offline":
        return result("5.5.0", STEADY, record(outcome="error", stage=Stage.DOWNLOAD))
    return result("5.5.0", STEADY, *([record(outcome=outcome)] if outcome else []))


@pytest.mark.parametrize(
    ("old", "new", "kind", "status"),
    [
        ("pass", "tie", None, 0),
        ("crash", "crash", None, 0),
        ("pass", "mismatch", Transition.FAILING, 1),
        ("known", "crash", Transition.FAILING, 1),
        ("offline", "error", Transition.FAILING, 1),
        (None, "timeout", Transition.FAILING, 1),
        ("pass", "known", Transition.LOST, 1),
        ("fixed", "known", Transition.LOST, 1),
        ("tie", "unsupported", Transition.LOST, 1),
        ("pass", None, Transition.LOST, 1),
        ("pass", "offline", Transition.UNTESTED, 3),
        ("error", "pass", Transition.PASSING, 0),
        ("known", "fixed", Transition.PASSING, 0),
        ("mismatch", "known", Transition.ALTERED, 0),
        ("mismatch", "crash", Transition.ALTERED, 0),
        (None, "pass", Transition.ADDED, 0),
        ("mismatch", None, Transition.REMOVED, 0),
    ],
)
def test_each_change_of_outcome(compare, old, new, kind, status):
    [found] = compare([cell(old)], [cell(new)])
    assert [change.kind for change in found.changes] == ([kind] if kind else [])
    assert found.status == status
    assert kind is None or changes([found]).tables[0].title == kind.value


def test_a_cell_that_vanished_is_a_regression(compare):
    diffs = compare([cell("pass"), result("4.57.6", STEADY)], [cell("pass")])
    assert changes(diffs).headline == "Regression: 1 no longer passing."


@pytest.mark.parametrize("problems", [["no network"], []], ids=["install", "interrupted"])
def test_an_unfinished_run_is_no_regression(compare, problems):
    diffs = compare([cell("pass")], [result("5.5.0", complete=False, problems=problems)])
    assert diff_status(diffs) is ExitStatus.COULD_NOT_TEST


def test_a_rerun_of_one_test_does_not_stand_for_the_cell(compare):
    rerun = result("5.5.0", record(), selection=Selection(filters=("greedy",)))
    assert diff_status(compare([cell("mismatch")], [rerun])) is ExitStatus.INCOMPATIBLE


def test_an_old_rerun_is_not_expected_again(compare):
    rerun = result("5.5.0", record(), selection=Selection(filters=("greedy",)))
    assert diff_status(compare([cell("pass"), rerun], [cell("pass")])) is ExitStatus.OK


def test_a_candidate_build_is_set_against_the_declared_cells(compare):
    versions = ("4.57.6", "5.5.0")
    candidates = [result(version, STEADY, overrides={"with": "my.whl"}) for version in versions]
    document = changes(compare([result(version, STEADY) for version in versions], candidates))
    assert document.headline == "No regression: no outcome changed."
    assert "transformers-5.5.0 (--with my.whl)" in document.tables[0].rows[1]


def test_failures_that_stay_are_counted(compare):
    assert "1 still failing" in changes(compare([cell("crash")], [cell("crash")])).headline


def test_one_changed_package_calls_for_a_bisect(compare):
    document = changes(compare([result("5.2.0", record())], [result("5.3.0", WRONG)]))
    assert document.commands == [
        f"genai-compat bisect transformers --good 5.2.0 --bad 5.3.0 -- {QUOTED_ID}"
    ]


def test_the_openvino_packages_count_as_one(compare):
    def on(version, test):
        trio = dict.fromkeys(("openvino", "openvino-genai", "openvino-tokenizers"), version)
        return [result("5.5.0", test, packages=trio, runtime_packages=trio)]

    [command] = changes(compare(on("2026.3", record()), on("2026.4", WRONG))).commands
    assert "bisect openvino-genai --good 2026.3 --bad 2026.4 --transformers 5.5.0 --" in command


def test_another_runtime_calls_for_a_bisect_on_the_same_exporter(compare):
    def on(version, numpy, test):
        runtime = {"openvino-genai": version, "numpy": numpy}
        cell = {"transformers": "4.53.3", "optimum-intel": "1.25.2", "openvino-genai": "2025.3"}
        name = "4.53.3-optimum-intel-1.25.2-genai-2025.3"
        return [result(name, test, packages=cell, runtime="mine", runtime_packages=runtime)]

    [command] = changes(compare(on("2025.4", "2.3", record()), on("2026.0", "2.4", WRONG))).commands
    assert command == (
        "genai-compat bisect openvino-genai --good 2025.4 --bad 2026.0 --transformers 4.53.3 "
        f"--optimum-intel 1.25.2 --genai 2025.3 -- {QUOTED_ID}"
    )


def test_several_changed_packages_call_for_blame(compare):
    old = result("5.5.0", record(), packages={"torch": "2.8.0"})
    [found] = compare([old], [result("5.5.0", WRONG, packages={"torch": "2.9.1", "onnx": "1"})])
    document = changes([found])
    files = ["--good", str(found.old.path), "--bad", str(found.new.path)]
    assert shlex.split(document.commands[0]) == ["genai-compat", "blame", *files, "--", WRONG.id]
    assert document.tables[-1].rows == [
        ["torch", "2.8.0", "2.9.1", "5.5.0"],
        ["onnx", "absent", "1", "5.5.0"],
    ]


def test_no_changed_package_calls_for_a_rerun(compare):
    commands = changes(compare([cell("pass")], [cell("mismatch")])).commands
    assert commands == [f"genai-compat run --transformers 5.5.0 -- {QUOTED_ID}"]


def test_packages_that_leave_together_make_one_row(compare):
    cuda = {f"nvidia-{number}": "12" for number in range(40)}
    old = result("5.5.0", record(), packages=cuda | {"torch": "2.9.1", "numpy": "2.3"})
    new = result("5.5.0", WRONG, packages={"torch": "2.9.1+cpu", "numpy": "2.4"})
    assert changes(compare([old], [new])).tables[-1].rows == [
        ["torch", "2.9.1", "2.9.1+cpu", "5.5.0"],
        ["numpy", "2.3", "2.4", "5.5.0"],
        ["nvidia-0, nvidia-1, nvidia-10 and 37 more", "…", "absent", "5.5.0"],
    ]
