import json
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from genai_compat.errors import BadInput
from genai_compat.known.issues import Installation, KnownIssue, applicable, load
from genai_compat.known.judging import Excuses
from genai_compat.known.patterns import matches_id
from genai_compat.paths import MATRICES
from genai_compat.results.format import (
    Fault,
    Host,
    Outcome,
    Record,
    Stage,
    WrongAnswer,
)

FIELDS = {
    "name": "port",
    "tests": ["tests/a.py::test_x[*-paged]"],
    "outcome": "error",
    "stage": "load",
    "message": "Port .* not found",
    "reason": "Grüße",
}
INSTALLATION = Installation(
    {"transformers": "5.10.0.dev0", "openvino-genai": "2026.4.1.0", "optimum-intel": "2.4.0"},
    {"openvino-genai": "2025.3.0.0"},
    Host(platform="linux", cpu_features=("avx2",)),
    "GPU.1",
)

OLD_FILE = r"""
[[issue]]
name = "ngrams"
tests = ["tests/a.py::test_x[*]"]
runtime = ["openvino-genai>=2025.0"]
outcome = "mismatch"
message = 'actual:.*\((83|2767)\)'
reason = "Only beams."
link = "https://example.org/1"

[[issue]]
name = "crashes"
tests = ["tests/*"]
except = ["*/test_graph.py::*"]
exporter = ["transformers>=5"]
platform = "linux"
device = "GPU"
cpu_feature = "avx2"
outcome = "crash"
stage = "load"
message = "died of SIGSEGV"
reason = "A null pointer."
"""


def issue(**changes):
    return KnownIssue(**FIELDS | changes)


def judged(record, issues):
    return Excuses(issues).judged(record)


def toml(**changes):
    fields = {key: value for key, value in (FIELDS | changes).items() if value is not None}
    lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in fields.items())
    return "\n".join(["[[issue]]", *lines, ""])


def record(outcome="error", **changes):
    fields = {"id": "tests/a.py::test_x[llama-paged]", "message": "Port beam_idx not found"}
    return Record(outcome=Outcome(outcome), **fields | {"stage": Stage.LOAD} | changes)


def test_the_same_failure_is_known():
    found = judged(record(), [issue(name="other", message="else"), issue(link="see #1")])
    assert (found.known_issue, found.reason) == ("port", "Grüße see #1")


@pytest.mark.parametrize(
    "other",
    [
        record("crash"),
        record("unsupported"),
        record(stage=Stage.GENERATE),
        record(message="Something else"),
        record(id="tests/a.py::test_x[llama-stateful]"),
        record(id="tests/a.py::test_x[llama-paged]2"),
        record(machine_trouble=True),
    ],
)
def test_another_failure_is_not_excused(other):
    assert judged(other, [issue()]) == other


@pytest.mark.parametrize("outcome", ["error", "pass"])
def test_an_excepted_test_is_neither_known_nor_fixed(tmp_path, outcome):
    (tmp_path / "issues.toml").write_text(toml(**{"except": ["*[llama-*]"]}), encoding="utf-8")
    issues = load(tmp_path / "issues.toml")
    assert judged(record(outcome), issues).outcome == outcome
    assert judged(record(outcome, id="tests/a.py::test_x[opt-paged]"), issues).known_issue == "port"


@pytest.mark.parametrize("stage", [Stage.DOWNLOAD, Stage.INSTALL])
def test_not_being_able_to_test_is_never_known(stage):
    assert judged(record(stage=stage), [issue(stage=stage)]).outcome == "error"


@pytest.mark.parametrize("outcome", ["pass", "tie"])
def test_agreeing_is_fixed(outcome):
    found = judged(record(outcome), [issue()])
    assert (found.outcome, found.observed) == ("fixed", outcome)


@pytest.mark.parametrize(
    ("field", "inside", "outside"),
    [
        ("exporter", ["transformers>=5.10"], ["transformers>=5.10", "optimum-intel<2"]),
        ("exporter", ["openvino-genai>=2026"], ["openvino-genai<2026"]),
        ("exporter", ["Optimum_Intel"], ["optimum-onnx"]),
        ("runtime", ["openvino-genai==2025.3"], ["openvino-genai>=2026"]),
        ("platform", "linux", "win32"),
        ("device", "gpu", "CPU"),
        ("cpu_feature", "avx2", "amx_bf16"),
    ],
)
def test_bounds(field, inside, outside):
    issues = [issue(**{field: inside}), issue(**{field: outside})]
    assert applicable(issues, INSTALLATION) == issues[:1]


def test_a_misspelt_package_shows_even_where_the_entry_does_not_apply():
    misspelt = issue(exporter=["transformers<5"], runtime=["openvino-gnai<2026"])
    with pytest.raises(BadInput, match="Did you mean 'openvino-genai'"):
        applicable([misspelt], INSTALLATION)


@pytest.mark.parametrize(
    "content", [toml().encode("utf-8-sig"), toml().replace("\n", " \r\n\r\n").encode()]
)
def test_files_as_editors_save_them(tmp_path, content):
    (tmp_path / "a.toml").write_bytes(content)
    assert load(tmp_path / "a.toml") == [issue()]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (toml(mesage="x"), "Did you mean 'message'"),
        (toml().replace("[[issue]]", "[[issues]]"), "Did you mean 'issue'"),
        (toml(outcome="pass"), r"issue\[0\].outcome"),
        (toml(tests=[]), r"issue\[0\].tests"),
        (toml(message=".*"), "matches any failure"),
        (toml(message=r"\w+"), "matches any failure"),
        (toml(message="("), "issue 'port'"),
        (toml(exporter=["5.10"]), "a name and a range"),
        (toml(exporter=["transformers=5"]), "issue 'port'"),
        (toml(runtime=["openvino<2026; os_name=='nt'"]), "only a name and a range"),
        (toml(cpu_feature="AVX512"), "Did you mean 'avx512f'"),
        (toml(message="(.*)*" * 12 + "(.*)*(.*)*\\b\\B"), "Remove nested repeats"),
        (toml(message="a{99999999999}"), "issue 'port'"),
        (toml(message=None), "`message` is required"),
        (toml(tests=None), "chooses no test"),
        (toml(traits=["sliding_window"]), "Did you mean 'sliding-window'"),
        (toml(traits=["mistral"]), "goes in `models`"),
        (toml(models=["mistrel"]), "Did you mean 'mistral'"),
        (toml() * 2, "two issues have this name"),
        ("[[issue]\n", "line 1"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "a.toml").write_text(content, encoding="utf-8")
    with pytest.raises(BadInput, match=message) as refusal:
        load(tmp_path / "a.toml")
    assert "a.toml" in str(refusal.value)


def test_the_remedy_goes_with_the_record():
    assert judged(record(), [issue(remedy="Upgrade.")]).remedy == "Upgrade."


@pytest.mark.parametrize(
    ("traits", "outcome"),
    [
        (("model:gemma3_text", "paged", "sliding-window", "lora"), "known"),
        (("model:gemma3_text", "stateful", "sliding-window"), "error"),
        (("model:gemma2", "paged", "sliding-window"), "error"),
        ((), "error"),
    ],
)
def test_an_entry_chooses_by_traits(traits, outcome):
    entry = issue(tests=[], models=["mistral", "gemma3-text"], traits=["sliding-window", "paged"])
    assert judged(record(traits=traits), [entry]).outcome == outcome


def test_a_model_type_that_has_no_recipe_is_accepted(tmp_path):
    types = ["ministral", "qwen9", "qwen3_vl_moe", "glm4v", "my_own"]
    (tmp_path / "a.toml").write_text(toml(models=types), encoding="utf-8")
    assert load(tmp_path / "a.toml")[0].models == types


def test_a_pattern_that_would_hang_excuses_nothing_and_is_named():
    found = judged(record(message="a" * 60 + "!"), [issue(message="(a+)+$")])
    assert found.outcome == "error"
    assert "port excuses nothing" in found.message


def test_loading_does_not_compare_each_name_with_each_other(tmp_path, monkeypatch):
    compared = []

    class Name(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            compared.append(other)
            return str(self) == str(other)

    many = [replace(issue(), name=Name(number)) for number in range(100)]
    file = SimpleNamespace(issue=many, include=[])
    monkeypatch.setitem(load.__globals__, "read_toml", lambda *_: file)
    assert len(load(tmp_path / "issues.toml")) == len(many) > len(compared)


def test_many_stars_do_not_hang():
    assert not issue(tests=["*a" * 40 + "*b*"]).names("a" * 200)


@given(st.text("ab*[", max_size=6), st.text("ab[", max_size=6))
def test_only_the_star_is_special(pattern, test_id):
    expected = re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), test_id)
    assert matches_id(pattern, test_id) == bool(expected)


def test_a_file_of_release_0_1_keeps_its_meaning(tmp_path):
    (tmp_path / "old.toml").write_text(OLD_FILE)
    excuses = Excuses.read(tmp_path / "old.toml", INSTALLATION)
    answer = WrongAnswer(fault=Fault.RUNTIME, output="[83]")
    wrong = record("mismatch", stage=None, answer=answer, message="actual:    'x' (83)")
    assert excuses.judged(wrong).reason == "Only beams. https://example.org/1"
    assert excuses.judged(replace(wrong, message="actual:    'x' (84)")).outcome == "mismatch"
    assert excuses.judged(record("crash", message="It died of SIGSEGV")).known_issue == "crashes"
    assert excuses.judged(record("pass")).outcome == "fixed"


def test_the_committed_file_loads():
    load(MATRICES / "known_issues.toml")


def test_a_file_includes_others_but_not_in_a_circle(tmp_path):
    (tmp_path / "a.toml").write_text('include = ["b.toml"]\n' + toml(), encoding="utf-8")
    (tmp_path / "b.toml").write_text(toml(name="other"), encoding="utf-8")
    assert [each.name for each in load(tmp_path / "a.toml")] == ["port", "other"]
    (tmp_path / "b.toml").write_text('include = ["a.toml"]')
    with pytest.raises(BadInput, match="cannot include others"):
        load(tmp_path / "a.toml")
