import pytest
from project import Project

from genai_compat.versions import satisfied

TESTS = """
from genai_compat.models.recipe import Local, Recipe, capped
OLD = Recipe("old", "llm", Local("."), (capped("<=4.57"),), exported=".")

@pytest.mark.transformers_lower_v5(reason="gone in 5")
def test_lower(): agree()
@pytest.mark.transformers_higher_v5_1
def test_higher(): agree()
@pytest.mark.transformers_dependent
def test_dependent(): agree()
@pytest.mark.requires("Transformers>=4.45", "pytest<1", reason="why")
def test_both(): agree()
@pytest.mark.models(OLD)
def test_capped(recipe): agree()
"""


@pytest.mark.parametrize(
    ("version", "arguments", "ran"),
    [
        ("4.57.6", [], {"lower", "capped[old]"}),
        ("5.0.0rc1", [], set()),
        ("5.1.0.dev0", ["--ignore-caps"], {"higher", "capped[old]"}),
    ],
)
def test_markers_act_on_the_installed_version(tmp_path, version, arguments, ran):
    run = Project(tmp_path, TESTS, transformers=version).run(*arguments)
    passed = {test.id.split("::test_")[1] for test in run.result.tests if test.outcome == "pass"}
    assert (run.status, passed) == (0, {"dependent", "vlm", *ran})
    assert (run["both"].outcome, run["both"].message) == ("unsupported", "needs pytest<1: why")


@pytest.mark.parametrize(
    ("requirement", "version", "is_met"),
    [
        ("a<5", "5.0.0.dev0", False),
        ("a>=5", "5.0.0rc1", True),
        ("a>=5.10", "5.9.0", False),
        ("a==2.8.0", "2.8.0+cpu", True),
        ("a>=2026.4", "2026.4.0.0.dev20261201", True),
        ("b", "1", False),
    ],
)
def test_builds_count_as_their_release(requirement, version, is_met):
    assert satisfied(requirement, {"a": version}) is is_met


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("transformers_lower_v6", "transformers_lower_v6"),
        ("requires('tranformers>=5', reason='r')", "Did you mean 'transformers'?"),
        ("requires('transformers>=5')", "write requires(REQUIREMENT, reason=...)"),
        ("requires('transformers>=6; os_name==\"nt\"', reason='r')", "only a name and a range"),
        ("models(Recipe('m', 'llm', None, (since('1', 'pytets'),)))", "Did you mean 'pytest'?"),
    ],
)
def test_a_mistaken_marker_stops_the_run(tmp_path, marker, message):
    imports = "from genai_compat.models.recipe import Recipe, since"
    fixture = "recipe" if marker.startswith("models") else ""
    source = f"{imports}\n@pytest.mark.{marker}\ndef test_a({fixture}): agree()"
    run = Project(tmp_path, source).run()
    assert run.status != 0
    assert not (run.result and run.result.complete)
    assert message in run.output


def test_quick_takes_only_the_chosen_tiny_models(tmp_path):
    source = """
    from genai_compat.models.recipe import Recipe, Tiny
    CHOSEN = Recipe("chosen", "llm", Tiny({}, ()), exported=".")
    @pytest.mark.models(CHOSEN, CHOSEN.variant("not", is_quick=False))
    def test_a(recipe): agree()
    """
    run = Project(tmp_path, source).run("--quick", "--suite=llm")
    assert [test.id.split("::")[1] for test in run.result.tests] == ["test_a[chosen]"]


RANGES = """
from genai_compat.models.recipe import Local, Recipe, capped, since
def model(name, *limits): return Recipe(name, "llm", Local("."), limits, exported=".")

@pytest.mark.models(
    model("free"),
    model("to-4", capped("<=4.57")),
    model("to-5.0", capped("<=5.0")),
    model("to-4-with-a-new-exporter", capped("<=4.57", "optimum-intel>=2.1")),
    model("to-4-with-an-old-exporter", capped("<=4.57", "optimum-intel<2")),
    model("from-5.0", since("5.0")),
    model("from-5.1", since("5.1")),
    model("from-7", since("7")),
)
def test_a(recipe): agree()
@pytest.mark.requires("transformers<4.45", reason="r")
def test_old(): agree()
@pytest.mark.models(model("from-5.0", since("5.0")))
@pytest.mark.requires("transformers!=5.0.*", "pytest<1", reason="r")
def test_together(recipe): agree()
@pytest.mark.transformers_higher_v5_1
def test_marked(): agree()
"""


@pytest.mark.parametrize(
    ("marker", "chosen"),
    [
        ("transformers_lower_v5", {"a[to-4]", "a[to-4-with-a-new-exporter]", "old"}),
        ("transformers_higher_v5_1", {"a[from-5.1]", "a[from-7]", "together[from-5.0]", "marked"}),
    ],
)
def test_the_shorthands_follow_from_the_ranges(tmp_path, marker, chosen):
    run = Project(tmp_path, RANGES).run("-m", marker)
    assert {test.id.split("::test_")[1] for test in run.result.tests} == chosen
