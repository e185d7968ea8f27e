"""What the replay of shipped faults counts as caught."""

import pytest

from genai_compat.errors import BadInput, ExitStatus
from genai_compat.recall.__main__ import chosen, main, report
from genai_compat.recall.shipped import load_faults
from genai_compat.results.format import Outcome, Record, Stage

MISS = '[[fault]]\nname = "{}"\nfix = "genai#{}"\nsymptom = "It raises."\nbad = "1"\ngood = "2"\n'
REPLAY = """\
replay.test = "t.py::test"
replay.run = "--runtime {release}"
replay.outcome = "error"
replay.stage = "generate"
replay.message = "no port"
"""
PASSED = Record(id="", outcome=Outcome.PASS)


def error(message="no port", stage=Stage.GENERATE, outcome=Outcome.ERROR):
    return Record(id="", outcome=outcome, stage=stage, message=message)


def listed(folder, replay=REPLAY, second="missed"):
    (folder / "some.toml").write_text(MISS.format("seen", 1) + replay + MISS.format(second, 2))
    return load_faults(folder)


@pytest.mark.parametrize(
    ("records", "status"),
    [
        ([error(), PASSED], ExitStatus.OK),
        ([PASSED, PASSED], ExitStatus.INCOMPATIBLE),
        ([error(), error()], ExitStatus.INCOMPATIBLE),
        ([error("no layer"), PASSED], ExitStatus.INCOMPATIBLE),
        ([error(stage=Stage.LOAD), PASSED], ExitStatus.INCOMPATIBLE),
        ([error(outcome=Outcome.CRASH), PASSED], ExitStatus.INCOMPATIBLE),
        ([error(), Record(id="", outcome=Outcome.UNSUPPORTED)], ExitStatus.INCOMPATIBLE),
        ([error(stage=Stage.DOWNLOAD), PASSED], ExitStatus.COULD_NOT_TEST),
        ([error()], ExitStatus.COULD_NOT_TEST),
    ],
)
def test_only_the_stated_failure_and_a_pass_count(tmp_path, capsys, records, status):
    files = listed(tmp_path)
    assert report(files, dict(zip(files["some"][0].trials, records, strict=False))) == status
    printed = capsys.readouterr().out
    assert f"Recall: {int(status == ExitStatus.OK)} of 2" in printed
    assert "missed: It raises." in printed


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{release}", "1", "must hold"),
        ('"error"', '"pass"', "must be one of"),
        ("no port", ".*", "matches any failure"),
        ("no port", "(", "not a regular expression"),
        ("replay.stage", "replay.stag", "unknown field"),
    ],
)
def test_a_replay_that_could_show_nothing_is_refused(tmp_path, old, new, words):
    with pytest.raises(BadInput, match=words):
        listed(tmp_path, REPLAY.replace(old, new))


def test_a_fault_counts_once(tmp_path):
    with pytest.raises(BadInput, match="twice"):
        listed(tmp_path, second="seen")


@pytest.mark.parametrize("word", ["missed", "genai#2", "2"])
def test_one_fault_is_chosen(tmp_path, word):
    assert [fault.name for fault in chosen(listed(tmp_path), [word])["some"]] == ["missed"]


def test_a_misspelt_name_among_the_bundled_faults_is_refused(capsys):
    assert main(["seed-is-not-reaplied"]) == ExitStatus.BAD_USAGE
    assert "seed-is-not-reapplied" in capsys.readouterr().err
