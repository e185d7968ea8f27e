"""Every way in which a run is less than, or other than, the whole suite in its cell."""

import glob
import json
import sys
from collections.abc import Generator
from pathlib import Path

import pytest

from genai_compat.known.recording import ONLY_EXACT
from genai_compat.paths import MATRICES, PROJECT
from genai_compat.plugin.context import CONTEXT
from genai_compat.plugin.selection import is_selected
from genai_compat.results.format import Selection

LEFT_OUT_ATTRIBUTE = "genai_compat_left_out"
"""Where a report says that tests were left out, since under xdist only the workers collect."""

# The options of pytest that leave tests out, by the name under which it stores them.
_FILTERS = {
    "keyword": "-k",
    "markexpr": "-m",
    "deselect": "--deselect",
    "ignore": "--ignore",
    "ignore_glob": "--ignore-glob",
    "lf": "--last-failed",
    "stepwise": "--stepwise",
    "only_exact_issues": ONLY_EXACT,
}
_COLLECTION_SETTINGS = ("testpaths", "python_", "norecursedirs")
_COLLECTED = pytest.StashKey[set[pytest.Item]]()
_LEFT_OUT = pytest.StashKey[bool]()


def selection_of(config: pytest.Config, *, left_out: bool = False) -> Selection:
    filters = [*_option_filters(config), *_path_filters(config)]
    if left_out and not filters:
        filters = ["tests left out by a plugin"]
    suites = tuple(sorted(set(config.option.suite)))
    return Selection(suites=suites, quick=config.option.quick, filters=tuple(filters))


def overrides_of(config: pytest.Config) -> dict[str, str]:
    option, order = config.option, config.stash[CONTEXT].order
    usual_issues = option.known_issues.resolve() == (MATRICES / "known_issues.toml").resolve()
    departures = {
        "device": option.device if option.device != "CPU" else "",
        "ov-config": json.dumps(option.ov_config) if option.ov_config else "",
        "ignore-caps": "yes" if option.ignore_caps else "",
        "no-known-issues": "yes" if option.no_known_issues else "",
        "known-issues": "" if usual_issues else str(option.known_issues),
        "runtime-python": "" if _is_ordered_runtime(config) else option.runtime_python,
    }
    # Without an order nothing vouches for the environment, so it stands for no declared cell.
    overrides = order.overrides if order else {"environment": "not locked"}
    return overrides | {name: value for name, value in departures.items() if value}


@pytest.hookimpl(wrapper=True)
def pytest_ignore_collect(
    collection_path: Path, config: pytest.Config
) -> Generator[None, bool | None, bool | None]:
    ignored = yield
    if ignored and (collection_path.match("test_*.py") or any(collection_path.glob("test_*.py"))):
        config.stash[_LEFT_OUT] = True
    return ignored


def pytest_itemcollected(item: pytest.Item) -> None:
    item.config.stash.setdefault(_COLLECTED, set()).add(item)


@pytest.hookimpl(trylast=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    stash = session.config.stash
    if any(map(is_selected, stash.get(_COLLECTED, set()) - set(session.items))):
        stash[_LEFT_OUT] = True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    setattr(report, LEFT_OUT_ATTRIBUTE, _LEFT_OUT in item.config.stash)
    return report


def _option_filters(config: pytest.Config) -> list[str]:
    values = {flag: config.getoption(name, None) for name, flag in _FILTERS.items()}
    filters = [f"{flag}={value}" for flag, value in values.items() if value]
    overridden = config.getoption("override_ini") or ()
    settings = [entry for entry in overridden if entry.startswith(_COLLECTION_SETTINGS)]
    # `genai-compat run` has given the matrix's tests as the first of these.
    return filters + [f"-o={entry}" for entry in settings[_names_tests(config) :]]


def _names_tests(config: pytest.Config) -> bool:
    order = config.stash[CONTEXT].order
    return bool(order and order.names_tests)


def _path_filters(config: pytest.Config) -> list[str]:
    here, root, settings = config.invocation_params.dir, config.rootpath, config.inipath
    patterns = config.getini("testpaths")
    found = (root / path for pattern in patterns for path in glob.iglob(pattern, root_dir=root))  # noqa: PTH207  Path.glob takes no absolute pattern.
    whole = {path.resolve() for path in found} or {root}
    if {Path(here, argument).resolve() for argument in config.args} != whole:
        return [_shown(here / argument, root) for argument in config.args]
    # Another settings file has its own idea of what the whole suite is.
    usual = (PROJECT if _names_tests(config) else root) / "pytest.ini"
    if settings and settings.resolve() != usual.resolve():
        return [f"-c={_shown(settings, root)}"]
    return []


def _shown(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _is_ordered_runtime(config: pytest.Config) -> bool:
    order = config.stash[CONTEXT].order
    if order and order.runtime:
        # `genai-compat run` has given the option once, and a second one would win.
        return (
            sum(word.startswith("--runtime-python") for word in config.invocation_params.args) < 2
        )
    return bool(config.option.runtime_python == sys.executable)
