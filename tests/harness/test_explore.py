"""The search of `explore`, on verdicts that a rule gives. tests/harness/field has the real ones."""

import json
import subprocess
import sys

import pytest
from command_line import cli

from genai_compat.cli.explore import _status
from genai_compat.explore.expedition import Expedition
from genai_compat.explore.reporting import Reporter
from genai_compat.explore.search import Search
from genai_compat.explore.strategies import draw_cases
from genai_compat.explore.verdict import Verdict
from genai_compat.matrix.declared import load_matrix
from genai_compat.results.format import Outcome, Stage
from genai_compat.space.case import is_defined
from genai_compat.space.choices import Setup, case_of, must_be_refused

PAGED = Setup("llama", "paged")
ROUNDS = [draw_cases(PAGED, 40, number) for number in range(8)]


def searched(rule, rounds=ROUNDS):
    """`rule` gives the fields of a failure's verdict, or nothing for a pass."""

    def examine(case, is_new):
        return Verdict(case=case, **rule(case, is_new) or {"outcome": Outcome.PASS})

    search = Search(examine)
    search.run(rounds, seconds=600)
    search.shrink_known()
    return search


def wrong(condition, **more):
    return {"outcome": Outcome.MISMATCH, "differs": "tokens", **more} if condition else None


def options(finding):
    return set(finding.case.options) - {"max_new_tokens"}


def has_all(case, *names):
    return all(map(case.has, names))


def test_a_number_gives_the_same_cases_again_and_they_vary():
    assert draw_cases(PAGED, 40, 3) == ROUNDS[3] != ROUNDS[5]
    assert len(set(map(repr, ROUNDS[3]))) > 35


def test_a_fault_of_three_options_is_one_finding_with_those_three():
    names = {"echo", "logprobs", "min_new_tokens"}
    (finding,) = searched(lambda case, _: wrong(has_all(case, *names))).new
    assert options(finding) == names
    assert finding.count > 1
    assert not finding.case.scheduler


def test_the_search_goes_on_past_a_known_and_a_new_fault():
    def rule(case, _):
        return (
            wrong(case.has("ignore_eos"), known_issues=("old",))
            or wrong(case.has("echo"))
            or ({"outcome": Outcome.CRASH} if has_all(case, "top_p", "logprobs") else None)
            or wrong(case.has("frequency_penalty"))
        )

    search = searched(rule)
    assert sorted(map(sorted, map(options, search.new))) == [
        ["echo"],
        ["frequency_penalty"],
        ["logprobs", "top_p"],
    ]
    assert options(search.known["old"]) == {"ignore_eos"}
    assert search.outcomes.total() == sum(map(len, ROUNDS))


def test_a_failure_that_needs_an_earlier_request_is_found_with_it():
    first, second = case_of(PAGED, {"num_beams": 2}), case_of(PAGED, {"echo": True})

    def rule(case, is_new):
        is_spoilt = first in case.before if is_new else True
        return wrong(case.has("echo") and is_spoilt)

    (finding,) = searched(rule, [[first, case_of(PAGED, {}), second]]).new
    assert finding.case.before == (first,)


def test_a_request_that_crashed_is_not_asked_again_before_another():
    crashing, spoiling, last = (case_of(PAGED, {name: 1}) for name in ("top_k", "logprobs", "echo"))

    def rule(case, is_new):
        crash = {"outcome": Outcome.CRASH, "stage": Stage.GENERATE}
        if crashing in (case, *case.before):
            return crash | {"known_issues": ("old",) * (case == crashing)}
        return wrong(case.has("echo") and (spoiling in case.before or not is_new))

    (finding,) = searched(rule, [[crashing, spoiling, last]]).new
    assert finding.case.before == (spoiling,)


def test_shrinking_keeps_max_length_as_the_only_limit():
    case = case_of(PAGED, {"max_length": 70, "echo": True})
    search = searched(lambda each, _: wrong("max_new_tokens" not in each.options), [[case]])
    assert search.new[0].case.options == {"max_length": 70}


def test_shrinking_does_not_leave_a_refusal_for_a_case_with_no_meaning():
    case = case_of(PAGED, {"entry": "strings", "temperature": -1.0})
    search = searched(lambda each, _: wrong(each.is_sampled and each.entry == "strings"), [[case]])
    assert is_defined(search.new[0].case) or must_be_refused(search.new[0].case)


def test_a_failure_that_no_new_pipeline_repeats_is_no_finding():
    search = searched(lambda case, is_new: wrong(case.has("echo") and not is_new), ROUNDS[:1])
    assert search.unconfirmed
    assert not search.new


@pytest.mark.parametrize(("is_flaky", "status"), [(False, 0), (True, 3)])
def test_a_failure_that_is_not_repeated_is_not_green(is_flaky, status):
    search = searched(
        lambda case, is_new: wrong(is_flaky and case.has("echo") and not is_new), ROUNDS[:1]
    )
    assert _status(Expedition(load_matrix().default, None, search, 1, {}, ""), ()) == status


def test_a_pipeline_that_does_not_load_ends_its_round_and_agrees_with_nothing():
    failure = {"outcome": Outcome.CRASH, "stage": Stage.LOAD, "known_issues": ("old",)}
    search = searched(lambda *_: failure)
    assert search.outcomes == {Outcome.KNOWN: len(ROUNDS)}
    assert not search.agreeing_suites


def test_a_finding_is_on_disk_while_the_search_goes_on(tmp_path):
    reporter = Reporter(load_matrix().cells[0], None, [], tmp_path, seed=1)

    def examine(case, _):
        if search.new:
            raise KeyboardInterrupt
        return Verdict(case=case, **wrong(case.has("echo")) or {"outcome": Outcome.PASS})

    search = Search(examine, reporter.write_tests)
    with pytest.raises(KeyboardInterrupt):
        search.run(ROUNDS, seconds=600)
    assert json.loads((reporter.folder / "findings.jsonl").read_text())["case"]["options"]["echo"]
    assert "'echo': True" in (reporter.folder / "test_findings.py").read_text()


def test_no_space_needs_what_only_a_cell_has():
    """The spaces are imported by their names, which import-linter cannot follow."""
    program = "import sys; sys.modules['numpy'] = None; import genai_compat.explore.spaces"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--suite=wisper", "Did you mean 'whisper'?"),
        ("--seconds=0", "not a number above zero"),
        ("--seconds=nan", "not a number above zero"),
        ("--seed=-1", "--seed"),
    ],
)
def test_bad_usage(tmp_path, option, words):
    done = cli("explore", option, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
