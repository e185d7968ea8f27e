"""Exact wrong answers: what they excuse, and how their file is rewritten."""

import math

import pytest
from command_line import cli
from msgspec.structs import replace
from project import Project
from sample_results import record, result, saved

from genai_compat.errors import BadInput
from genai_compat.known.answers import KnownAnswer, answers_path, load_answers, render
from genai_compat.known.issues import KnownIssue
from genai_compat.known.judging import Excuses
from genai_compat.known.recording import ONLY_EXACT, rewritten
from genai_compat.results.format import Fault, Selection, WrongAnswer

ANSWER = WrongAnswer(fault=Fault.RUNTIME, position=10, output="[5, 83]", scores=(-1.5,))
ENTRY = """
[[issue]]
name = "ban"
tests = ["*::test_greedy*"]
outcome = "mismatch"
reason = "r"
"""


def issue(name="ban", **fields):
    return KnownIssue(name=name, tests=["*::test_*"], outcome="mismatch", reason="r", **fields)


def wrong(name="greedy", **changes):
    return record(name, "mismatch", fault=Fault.RUNTIME, answer=replace(ANSWER, **changes))


def outputs(answers):
    return {
        each.answer.output: sorted(run.removeprefix("transformers-") for run in each.runs)
        for each in answers
    }


def recorded(*results, old=(), issues=None):
    return rewritten(old, issues or [issue()], results)


@pytest.mark.parametrize(
    ("failure", "outcome"),
    [
        (wrong(), "known"),
        (wrong(scores=(-1.501,)), "known"),
        (wrong(scores=(-1.52,)), "mismatch"),
        (wrong(scores=(math.nan,)), "mismatch"),
        (wrong(scores=()), "mismatch"),
        (wrong(position=0), "mismatch"),
        (wrong(row=1), "mismatch"),
        (wrong(fault=Fault.EXPORT), "mismatch"),
        (wrong(output="[83, 83]"), "mismatch"),
        (wrong("beams"), "mismatch"),
    ],
)
def test_only_the_recorded_answer_is_excused(failure, outcome):
    found = Excuses([issue()], recorded(result("5.1.0", wrong()))).judged(failure)
    assert found.outcome == outcome
    assert ("genai-compat record-answers" in found.message) == (outcome == "mismatch")


def test_the_answer_of_an_entry_that_does_not_apply_excuses_nothing():
    answers = recorded(result("5.1.0", wrong()))
    assert Excuses([issue("other")], answers).judged(wrong()).outcome == "mismatch"


def test_a_plain_assert_needs_a_message():
    found = Excuses([issue()]).judged(record("greedy", "mismatch"))
    assert (found.outcome, "`message`" in found.message) == ("mismatch", True)


OLD = recorded(result("5.1.0", wrong(output="a")), result("5.2.0", wrong(output="b")))
NARROW = {"selection": Selection(filters=("-k=beams",))}


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (result("5.2.0", wrong(output="c")), {"c": ["5.2.0"]}),
        (result("5.2.0", wrong(output="a")), {"a": ["5.1.0", "5.2.0"]}),
        (result("5.2.0", record()), {}),
        (result("5.2.0", record("beams")), {}),
        (result("5.2.0", record("beams"), **NARROW), {"b": ["5.2.0"]}),
        (result("5.2.0", complete=False), {"b": ["5.2.0"]}),
        (result("5.2.0", record("greedy", "error", machine_trouble=True)), {"b": ["5.2.0"]}),
        (result("5.2.0", replace(wrong(), answer=None)), {"b": ["5.2.0"]}),
        (result("5.2.0", record(), overrides={"with": "my.whl"}), {"b": ["5.2.0"]}),
        (result("5.2.0", record(), runtime="2025.3.0.0"), {"b": ["5.2.0"]}),
    ],
    ids=str.split("other same passes gone left-out unfinished trouble old-file build runtime"),
)
def test_a_run_replaces_only_what_it_gave(new, expected):
    assert outputs(recorded(new, old=OLD)) == {"a": ["5.1.0"]} | expected


def test_answers_go_with_their_entry():
    assert recorded(old=OLD, issues=[issue("other")]) == []


def test_last_digits_and_a_new_cell_change_no_answer_line():
    first = recorded(result("5.9.0", wrong()))
    second = recorded(*(result(v, wrong(scores=(-1.501,))) for v in ("5.9.0", "5.10.0")), old=first)
    assert render(first).partition('"answers"')[2] == render(second).partition('"answers"')[2]


@pytest.mark.parametrize("order", [1, -1])
def test_a_shared_test_is_put_down_to_the_entries_that_always_cover_it(order):
    issues = [issue("early", exporter=["transformers<5.2"]), issue("always")]
    answers = []
    for each in [
        result("5.1.0", wrong(), wrong("beams", output="both")),
        result("5.2.0", wrong(), wrong("beams", output="alone")),
    ][::order]:
        answers = recorded(each, old=answers, issues=issues)
    assert {each.answer.output: each.issues for each in answers} == {
        ANSWER.output: ("always",),
        "both": ("always", "early"),
        "alone": ("always",),
    }


def test_what_a_message_excuses_is_not_recorded():
    failure = replace(wrong(), message="Row 0 differs")
    issues = [issue(), issue("random", message="Row 0")]
    assert recorded(result("5.1.0", failure), issues=issues) == []


def test_the_file_gives_back_what_was_written(tmp_path):
    runs = [f"transformers-5.{minor}.0" for minor in range(12)] + ["transformers-5.5.0@2025.3.0.0"]
    awkward = replace(ANSWER, output='\x1b"\n\u202e', scores=(None,))
    answers = [
        KnownAnswer(("a",), "t", awkward, set(runs[:3] + runs[4:5] + runs[9:])),
        KnownAnswer(("a", "b"), "t", ANSWER, set(runs[2:10])),
    ]
    answers_path(tmp_path / "i.toml").write_text(render(answers), encoding="ascii")
    assert load_answers(tmp_path / "i.toml") == answers
    assert render(answers[::-1]) == render(answers)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "i.answers.json").write_text("<<<<<<< HEAD")
    with pytest.raises(BadInput, match=r"i\.answers\.json is damaged"):
        load_answers(tmp_path / "i.toml")


def test_recording_from_results_turns_a_run_green_until_the_answer_changes(tmp_path):
    tests = """
        def test_greedy(): assert_equal([1], [int(os.environ["SAYS"])], Fault.RUNTIME)
        def test_other(): agree()
    """
    project = Project(tmp_path, tests)
    project.write("mine.toml", ENTRY)
    first = project.run("--known-issues=mine.toml", ONLY_EXACT, SAYS="2")
    assert [test.outcome for test in first.result.tests] == ["mismatch"]
    done = cli("record-answers", "--from=results", "--known-issues=mine.toml", cwd=tmp_path)
    assert (done.returncode, "+ ban: " in done.stdout) == (0, True), done.stderr
    assert project.run("--known-issues=mine.toml", SAYS="2")["greedy"].outcome == "known"
    assert project.run("--known-issues=mine.toml", SAYS="3")["greedy"].outcome == "mismatch"


def test_recording_names_a_test_that_still_fails(tmp_path):
    (tmp_path / "mine.toml").write_text(ENTRY)
    saved(tmp_path / "results", result("5.1.0", record()))
    done = cli("record-answers", "--from=results", "--known-issues=mine.toml", cwd=tmp_path)
    assert (done.returncode, "is still `fixed`" in done.stderr) == (1, True)


def test_two_partial_results_of_one_run_keep_each_others_answers():
    issues = [issue(), issue("new", exporter=["transformers>=5.6"])]
    old = recorded(result("5.6.0", wrong(output="old")), issues=issues[1:])
    parts = [
        result("5.5.0", test, selection=Selection(filters=(test.id,)))
        for test in (wrong(), record("beams"))
    ]
    assert outputs(recorded(*parts, old=old, issues=issues))[ANSWER.output] == ["5.5.0"]
