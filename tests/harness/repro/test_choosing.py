"""Which failure `repro` takes from results, and what it refuses to take."""

import pytest
from command_line import cli
from msgspec.structs import replace
from sample_results import record, result, saved

from genai_compat.errors import BadInput
from genai_compat.repro import failures
from genai_compat.results.format import Outcome

KNOWN = {"observed": Outcome.MISMATCH, "known_issue": "an-issue"}
GREEDY = replace(record(outcome="mismatch"), id="tests/llm/test_greedy.py::test_greedy[llama]")


@pytest.fixture
def runs(tmp_path):
    tests = (
        record("slow", "known", seconds=9, **KNOWN),
        record("quick", "known", seconds=1, **KNOWN),
        record("fine"),
    )
    return saved(
        tmp_path, result("4.57.0", *tests, record("old", "error")), result("5.5.0", *tests)
    )


@pytest.mark.parametrize(
    ("typed", "name", "release"),
    [("an-issue", "quick", "5.5.0"), ("slow", "slow", "5.5.0"), ("old", "old", "4.57.0")],
)
def test_the_newest_failure_is_chosen(runs, typed, name, release):
    failed = failures.choose(runs, typed)
    assert (failed.record.id, failed.result.packages["transformers"]) == (record(name).id, release)


@pytest.mark.parametrize(
    ("typed", "words"), [("llama", "several"), ("fine", "No failing"), ("an-isue", "an-issue")]
)
def test_an_unclear_choice_is_refused(runs, typed, words):
    with pytest.raises(BadInput, match=words):
        failures.choose(runs, typed)


@pytest.mark.parametrize("file", ["-pevil", "@options", "tests/../noxfile.py", "/own/test_a.py"])
def test_a_result_cannot_name_code_to_run(file):
    with pytest.raises(BadInput, match="give its whole id"):
        failures.pytest_argument(replace(GREEDY, id=f"{file}::test_a"), "test_a")


def test_the_user_can_name_an_own_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test_own.py").touch()
    own = replace(GREEDY, id="test_own.py::test_a")
    assert failures.pytest_argument(own, own.id) == f"{tmp_path / 'test_own.py'}::test_a"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"test_options": ("-p", "evil")}, "does not pass on"),
        ({"test_options": ("--runtime-python=evil",)}, "does not pass on"),
        ({"test_options": ("--export-flags=--trust-remote-code",)}, "does not pass on"),
        ({"test_options": ("--trust-remote-code",)}, "add --trust-remote-code"),
        ({"overrides": {"with": "evil @ file:///evil.whl"}}, "only releases"),
        ({"overrides": {"with": "evil==1.0"}}, "only releases"),
        ({"overrides": {"python": "./evil"}}, "as the version of python"),
        ({"overrides": {"device": "CPU -p evil"}}, "as its device"),
        ({"overrides": {"ov-config": '{"extensions": ["evil.so"]}'}}, "--ov-config"),
        ({"runtime_packages": {"openvino-genai": "./wheels"}}, "as the version of"),
        ({"runtime": "2026.5-abc", "runtime_packages": {"openvino-genai": "2026.5"}}, "a build"),
    ],
)
def test_nothing_of_a_result_becomes_an_option(tmp_path, fields, words):
    saved(tmp_path / "results", result("5.5.0", GREEDY, **fields))
    done = cli("repro", "results", "greedy", cwd=tmp_path, GENAI_COMPAT_CACHE=str(tmp_path / "c"))
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
