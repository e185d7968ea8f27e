import subprocess

import pytest
from packaging.version import Version
from tiny_index import wheel

from genai_compat.environments.building import build
from genai_compat.environments.resolution import lock_of
from genai_compat.environments.uv import Unresolvable
from genai_compat.errors import BadInput, CouldNotTest
from genai_compat.matrix.adhoc import Wanted
from genai_compat.matrix.declared import load_matrix
from genai_compat.matrix.releases import releases
from genai_compat.matrix.selection import Choice
from genai_compat.matrix.spec import Sources
from genai_compat.running.targets import find_targets


def target(matrix, wanted=None, **options):
    versions = {name: Version(version) for name, version in (wanted or {}).items()}
    (found,) = find_targets(Choice(matrix=matrix, wanted=Wanted(**versions), **options))
    return found


def pins(spec):
    return set(lock_of(spec).split())


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ({"transformers": "5.5"}, "transformers-5.5.0"),
        ({"transformers": "5.1"}, "transformers-5.1.0"),
        ({"transformers": "5.10"}, "transformers-5.10.4"),
        ({"transformers": "v4.53.3"}, "transformers-4.53.3"),
        (
            {"transformers": "4.53.3", "optimum_intel": "1.25.2"},
            "transformers-4.53.3-optimum-intel-1.25.2-genai-2025.3.0.0",
        ),
    ],
)
def test_declared_cells_are_found_with_no_network(index, wanted, name):
    cell = target(load_matrix(), wanted).cell
    assert (cell.name, cell.overrides, index.requests) == (name, {}, [])


def test_releases_come_in_order_with_their_dates(matrix):
    found = [(each.version, str(each.date), each.is_regular) for each in releases("transformers")]
    assert found[1:3] == [("5.1.1", "2025-02-01", True), ("5.1.2", "2025-02-02", False)]
    assert found[-1][0] == "5.10.0"


def test_an_index_in_trouble_is_not_a_bad_version(index, matrix):
    index.status = 500
    with pytest.raises(CouldNotTest, match="Cannot list the releases"):
        target(matrix, {"transformers": "5.1.1"})


def test_a_misspelt_release_gets_a_suggestion(matrix):
    with pytest.raises(BadInput, match=r"no release 5\.10\.1\. Did you mean '5\.1"):
        target(matrix, {"transformers": "5.10.1"})


def test_an_undeclared_release_takes_the_companions_of_its_range(matrix):
    cell = target(matrix, {"transformers": "5.1.1"}).cell
    assert (cell.name, cell.overrides) == ("transformers-5.1.1", {})
    assert {"transformers==5.1.1", "optimum-intel==2.0.0", "nncf==2.0"} <= pins(cell.spec)


def test_an_old_exporter_gets_the_dependencies_and_the_genai_of_its_day(matrix):
    cell = target(matrix, {"optimum_intel": "1.9"}).cell
    assert cell.overrides == {"optimum-intel": "1.9.0", "genai": "2025.1.0.0"}
    assert {"nncf==1.0", "openvino==2025.1.0", "torch==2.7.0"} <= pins(cell.spec)


def test_ignore_caps_lifts_the_bounds_on_transformers_and_what_it_needs(matrix):
    with pytest.raises(Unresolvable, match="optimum-intel"):
        lock_of(target(matrix, {"transformers": "5.10"}).cell.spec)
    packages = build(target(matrix, {"transformers": "5.10"}, ignore_caps=True).cell.spec).packages
    assert (packages["transformers"], packages["tokenizers"]) == ("5.10.0", "2.0")


def test_ignore_caps_moves_nothing_else_in_a_declared_cell(locked):
    lifted = target(locked, ignore_caps=True).cell.spec
    assert pins(lifted) == pins(locked.default.spec)


@pytest.mark.parametrize("typed", ["2025.0", "2025.1.0", "2025.1.0.0"])
def test_a_runtime_is_three_packages_in_lock_step(locked, typed):
    (runtime,) = target(locked, runtimes=(typed,)).runtimes
    release = f"{typed[:6]}.0"
    assert build(runtime.spec).packages == {
        "openvino": release,
        "openvino-genai": f"{release}.0",
        "openvino-tokenizers": f"{release}.0",
    }


def test_a_genai_wheel_brings_its_openvino_and_is_named_for_its_content(matrix, tmp_path):
    def runtime(code):
        files = {"openvino_genai.py": code}
        wheel(tmp_path / "wheels", "openvino-genai", "2025.2.0.0", "openvino", files=files)
        return target(matrix, runtimes=("wheels",)).runtimes[0]

    (tmp_path / "wheels").mkdir()
    (tmp_path / "wheels/openvino_genai-2025.2.0.0-cp38-cp38-win32.whl").touch()
    first, same, other = runtime("A = 1"), runtime("A = 1"), runtime("A = 2")
    assert first.name == same.name != other.name
    assert build(first.spec).packages["openvino"] == "2025.2.0"
    assert build(first.spec).python != build(other.spec).python


def test_with_changes_one_package_and_what_must_follow_it(locked):
    cell = target(locked, candidates=("torch>2.8",)).cell
    assert cell.overrides == {"with": "torch==2.9.0"}
    assert {"torch==2.9.0", "torchvision==0.24.0", "nncf==2.0"} <= pins(cell.spec)


def test_two_builds_of_one_package_are_refused(locked):
    with pytest.raises(BadInput, match="more than one build of nncf"):
        target(locked, candidates=("nncf==1.0", "NNCF==2.0"))


def test_a_folder_of_nightlies_serves_a_requirement(locked, tmp_path):
    wheel(tmp_path / "nightly", "nncf", "4.0.dev1")
    sources = Sources(folders=(tmp_path / "nightly",))
    cell = target(locked, candidates=("nncf>=4.0.dev0",), sources=sources).cell
    assert build(cell.spec).packages["nncf"] == "4.0.dev1"


def test_a_damaged_wheel_is_refused(locked, tmp_path):
    (tmp_path / "nncf-1.0-py3-none-any.whl").write_text("not a zip")
    with pytest.raises(BadInput, match="damaged"):
        target(locked, candidates=("nncf-1.0-py3-none-any.whl",))


@pytest.fixture
def checkout(index, tmp_path):
    index.publish_installed("hatchling")
    folder = tmp_path / "my nncf"
    folder.mkdir()
    (folder / "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        '[project]\nname = "nncf"\nversion = "2.0"\n'
    )
    (folder / "nncf.py").write_text("EDITION = 1")
    return folder


def edition(cell):
    command = [build(cell.spec).python, "-c", "import nncf; print(nncf.EDITION)"]
    return int(subprocess.check_output(command))


def test_an_edit_of_a_checkout_is_installed(checkout, locked):
    assert edition(target(locked, candidates=(str(checkout),)).cell) == 1
    (checkout / "nncf.py").write_text("EDITION = 2")
    assert edition(target(locked, candidates=(str(checkout),)).cell) == 2


def test_a_checkout_whose_version_names_its_commit_builds(checkout, locked):
    project = checkout / "pyproject.toml"
    backend = '"backend"\nbackend-path = ["."]'
    project.write_text(project.read_text().replace('"hatchling.build"', backend))
    (checkout / "backend.py").write_text(
        "import os\nfrom hatchling.build import build_sdist as plain, build_wheel\n"
        "def build_sdist(folder, config_settings=None):\n"
        "    os.rename(f'{folder}/{plain(folder)}', f'{folder}/nncf-2.0+abc.tar.gz')\n"
        "    return 'nncf-2.0+abc.tar.gz'\n"
    )
    assert edition(target(locked, candidates=(str(checkout),)).cell) == 1


def test_a_git_branch_is_recorded_as_its_commit(checkout, locked):
    def git(*words):
        who = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
        return subprocess.check_output(["git", *who, *words], cwd=checkout, text=True).strip()

    git("init", "--initial-branch=work")
    git("add", ".")
    git("commit", "--message=First")
    cell = target(locked, candidates=(f"git+{checkout.as_uri()}@work",)).cell
    assert cell.overrides == {"with": f"git+{checkout.as_uri()}@{git('rev-parse', 'HEAD')}"}
    assert edition(cell) == 1
    with pytest.raises(CouldNotTest, match="must be a branch"):
        target(locked, candidates=(f"git+{checkout.as_uri()}@--dry-run",))
