"""What each way of ending a test is recorded as. One run serves them all."""

import re
from xml.etree import ElementTree

import pytest
from project import Project

TOKEN = "a-secret-of-no-known-shape"
TESTS = """
import threading, warnings
from concurrent.futures import ThreadPoolExecutor

def test_pass(): agree()
def test_tie(): agree(); evidence.current().ties.append("token 3")
def test_mismatch(): differ()
def test_plain_assert(): assert 1 == 2
def test_exception(): raise KeyError("k")
def test_exit(): sys.exit(0)
def test_crash(stages): raise StageFailure(Stage.LOAD, "died of SIGSEGV", Outcome.CRASH)
def test_no_genai(stages): stages.runtime.build()
def test_idle(): pass

def test_skips_itself(): pytest.skip("no")
@pytest.mark.skipif(False, reason="never")
def test_skips_itself_under_a_mark(): pytest.skip("no")
@pytest.fixture
def skipper(): pytest.importorskip("absent")
@pytest.mark.skipif(False, reason="never")
def test_skipped_by_a_fixture(skipper): agree()
def test_skipped_by_a_plugin(): agree()
@pytest.mark.parametrize("x", [], ids=str)
def test_no_parameters(x): agree()
@pytest.mark.skipif(True, reason="not here")
def test_marked(): differ()
@pytest.mark.skip(reason="later")
def test_switched_off(): agree()

def in_thread(work):
    thread = threading.Thread(target=work)
    thread.start(); thread.join()
def test_thread_agrees(): in_thread(agree)
def test_thread_differs(): agree(); in_thread(differ)
def test_thread_raises(): agree(); in_thread(lambda: {}["k"])
def test_pool_differs():
    with ThreadPoolExecutor() as pool: pool.submit(differ)
def test_expects_a_mismatch(): pytest.raises(AssertionError, differ)

@pytest.mark.xfail
def test_xfail(): differ()
def test_xfails_itself(): pytest.xfail("no")
@pytest.mark.xfail(run=False)
def test_xfail_not_run(): agree()
@pytest.mark.xfail(strict=True)
def test_strict_xfail_passes(): agree()

@pytest.fixture
def untidy():
    yield
    raise KeyError("teardown")
def test_teardown(untidy): agree()
def test_teardown_after_mismatch(untidy): differ()

def test_disk(): raise OSError(28, "No space left on device")
def test_known_disk(): raise OSError(28, "No space left on device")
def test_known(): differ()
def test_known_otherwise(): raise KeyError("values differ")
def test_known_fixed(): agree()

def test_awkward_text(): raise ValueError("\\udc80 \\x00 <b>")
def test_awkward_details():
    import numpy
    note(nan=float("nan"), single=numpy.float32(0.5))
def test_secret_noted(): note(**{os.environ["HF_TOKEN"]: os.environ["HF_TOKEN"] + "\\udc80"})
def test_secret_answered(): assert_equal(["a"], [os.environ["HF_TOKEN"]], Fault.RUNTIME)
URLS = [f"https://me:{'pw' * n}@example.org" for n in (2, 3)]
@pytest.mark.parametrize("url", URLS)
def test_secret_id(url): agree()
def test_commands():
    text = "x\\x1b[2J\\n::error::a\\r ::warning::b\\n  ::notice::c ##[error]d"
    print(text); warnings.warn(text)
    raise StageFailure(Stage.LOAD, text)
def test_secret():
    print(os.environ["HF_TOKEN"])
    raise ValueError(os.environ["HF_TOKEN"] + " https://me:" + "pw" * 2 + "@example.org")
"""
PLUGIN = """
import pytest
def pytest_collection_modifyitems(items):
    for item in items:
        if "by_a_plugin" in item.name:
            item.add_marker(pytest.mark.skip(reason="slow"))
"""
ISSUES = """
[[issue]]
name = "wrong"
tests = ["*::test_known*"]
outcome = "mismatch"
message = "values differ"
reason = "r"

[[issue]]
name = "disk"
tests = ["*::test_known_disk"]
outcome = "error"
message = "No space"
reason = "r"
"""
OUTCOMES = {
    "pass": [
        *("pass", "idle", "awkward_details", "thread_agrees", "expects_a_mismatch", "secret_noted"),
        *(f"secret_id[https://***@example.org{number}]" for number in (0, 1)),
    ],
    "tie": ["tie"],
    "mismatch": [
        *("mismatch", "plain_assert", "xfail", "teardown_after_mismatch"),
        *("thread_differs", "pool_differs", "secret_answered"),
    ],
    "crash": ["crash"],
    "unsupported": ["marked"],
    "known": ["known"],
    "fixed": ["known_fixed"],
}


@pytest.fixture(scope="module", params=[(), ("-p", "xdist", "-n", "2")], ids=["alone", "xdist"])
def run(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("outcomes"), TESTS)
    project.write("conftest.py", PLUGIN)
    project.write("issues.toml", ISSUES)
    return project.run("--known-issues=issues.toml", "-rA", *request.param, HF_TOKEN=TOKEN)


def test_whatever_is_not_listed_is_an_error(run):
    found = {test.id.split("::test_")[1]: test.outcome for test in run.result.tests}
    listed = {name: outcome for outcome, names in OUTCOMES.items() for name in names}
    assert len(found) == TESTS.count("def test_") + 2
    assert found == dict.fromkeys(found, "error") | listed | {"vlm": "pass"}


def test_the_run_is_finished_and_red(run):
    assert (run.status, run.result.complete) == (1, True)
    assert run.result.packages["transformers"] == "5.5.0"


def test_evidence_belongs_to_one_test(run):
    assert [run[name].compared for name in ("pass", "idle", "marked")] == [True, False, False]


def test_a_failure_keeps_its_stage(run):
    assert (run["no_genai"].stage, run["no_genai"].machine_trouble) == ("load", False)
    assert "No module named 'openvino" in run["no_genai"].message


def test_a_mismatch_shows_its_place_and_the_rerun(run):
    assert (run["mismatch"].fault, run["mismatch"].difference.actual) == ("runtime", "[2]")
    assert "again -- tests/llm/test_llm.py::test_mismatch" in run.output


def test_a_full_disk_is_machine_trouble_whatever_is_known(run):
    assert run["disk"].machine_trouble
    assert run["known_disk"].machine_trouble


def test_known_keeps_what_was_observed(run):
    assert (run["known"].observed, run["known"].known_issue) == ("mismatch", "wrong")
    assert "values differ" in run["known"].message


def test_any_number_can_be_noted(run):
    assert run["awkward_details"].details == {"nan": "nan", "single": 0.5}


def test_secrets_are_nowhere(run):
    texts = [run.output, *(path.read_text() for path in run.path.parent.iterdir())]
    assert not [text for text in texts if TOKEN in text or "pwpw" in text]
    assert "***@example.org" in run["secret"].message


def test_a_librarys_words_stay_text_in_the_log(run):
    assert "error::a" in run.output
    assert not re.search(r"\x1b|^\s*::|##\[", run.output, re.MULTILINE)


def test_ids_that_differ_only_in_a_credential_keep_a_record_each(tmp_path):
    tests = """
    @pytest.mark.parametrize("n", [2, 1], ids=lambda n: f"https://me:{'pw' * n}@example.org")
    def test_id(n): assert_equal([1], [n], Fault.RUNTIME)
    """
    run = Project(tmp_path, tests).run("--deselect=https://me:pw@x")
    assert sorted(test.outcome for test in run.result.tests) == ["mismatch", "pass", "pass"]
    assert "me:pw" not in "".join(path.read_text() for path in run.path.parent.iterdir())


def test_junit_agrees(run):
    suite = ElementTree.parse(run.path.with_suffix(".xml")).getroot()
    tags = {case.get("name"): [child.tag for child in case] for case in suite}
    assert tags["test_pass"] == tags["test_tie"] == []
    assert tags["test_known"] == tags["test_marked"] == ["skipped"]
    assert tags["test_xfail"] == tags["test_known_fixed"] == ["failure"]
    assert tags["test_crash"] == tags["test_awkward_text"] == ["error"]
    assert (suite.get("tests"), suite.get("failures")) == (str(len(run.result.tests)), "8")
