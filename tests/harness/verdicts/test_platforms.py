"""What differs on Windows and macOS, as far as another system can show it."""

import platform
import signal
import sys
from pathlib import PureWindowsPath

import platformdirs
import pytest
from project import Project

from genai_compat import paths, shell
from genai_compat.environments.building import folder_name, platform_hint
from genai_compat.known.patterns import holds
from genai_compat.matrix.declared import load_matrix
from genai_compat.plugin.host import physical_cores
from genai_compat.results.crashes import ending, is_windows_crash
from genai_compat.stages.failure import names_machine_trouble

ACCESS_VIOLATION = 0xC0000005
# With its bytecode's folder and suffix, the longest file of cell 5.5.0 has under 140 characters.
ROOM_FOR_PACKAGES = 150


def on_windows(function, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        return function(*arguments)


@pytest.mark.parametrize("pattern", ["invalid memory access", "^The process died of SIGSEGV$"])
def test_one_known_issue_fits_a_crash_everywhere(pattern):
    alike = [ending(-signal.SIGSEGV), on_windows(ending, ACCESS_VIOLATION), "died of SIGSEGV"]
    others = [ending(-signal.SIGABRT), on_windows(ending, 0xC0000094), on_windows(ending, 1)]
    found = [holds(f"The process {each}", pattern) for each in alike + others]
    assert found == [True] * 3 + [False] * 3


def test_an_entry_that_quotes_one_ending_fits_no_other_signal():
    windows = f"The process {on_windows(ending, ACCESS_VIOLATION)}"
    assert holds(windows, "exited with status 0xc0000005$")
    assert not holds("The process died of SIGBUS (invalid memory access)", "SIGSEGV")


def test_status_3_is_an_abort_only_on_windows():
    assert holds(on_windows(ending, 3), "SIGABRT")
    assert not holds("exited with status 3", "aborted")
    assert [is_windows_crash(each) for each in (3, ACCESS_VIOLATION)] == [False, True]


@pytest.mark.parametrize(("status", "is_trouble"), [(0xC000013A, True), (ACCESS_VIOLATION, False)])
def test_ctrl_c_on_windows_is_no_incompatibility(status, is_trouble):
    assert names_machine_trouble(f"The process {on_windows(ending, status)}") is is_trouble


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"--matrix=C:\mine\compat.toml", r"--matrix=C:\mine\compat.toml"),
        ("a.py::test_b[c,d e]", '"a.py::test_b[c,d e]"'),
        ("torch<2.9", '"torch<2.9"'),
        ("@file", '"@file"'),
        ("", '""'),
        ('{"NUM_STREAMS": 1}', """'{"NUM_STREAMS": 1}'"""),
        ("it's $(rm x) ’", "'it''s $(rm x) ’’'"),
    ],
)
def test_commands_are_quoted_for_powershell(word, quoted):
    assert on_windows(shell.join, ["run", word]) == f"run {quoted}"


def test_the_cache_leaves_a_windows_path_room_for_the_packages(monkeypatch):
    monkeypatch.delenv("GENAI_COMPAT_CACHE", raising=False)
    home = r"C:\Users\twenty.characters.xx\AppData\Local"
    monkeypatch.setattr("platformdirs.windows.get_win_folder", lambda _: "/local")
    monkeypatch.setattr(platformdirs, "PlatformDirs", platformdirs.windows.Windows)
    cache = PureWindowsPath(home, paths.cache_folder().relative_to("/local"))
    for spec in load_matrix().specs:
        site = (
            cache / "environments" / on_windows(folder_name, spec, "0" * 16) / "Lib/site-packages"
        )
        assert len(str(site)) + ROOM_FOR_PACKAGES < 260


@pytest.mark.parametrize(("machine", "is_told"), [("x86_64", True), ("arm64", False)])
def test_a_failed_install_on_an_intel_mac_names_the_cause(monkeypatch, machine, is_told):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    assert ("only for Apple silicon" in platform_hint()) is is_told


@pytest.mark.parametrize(
    ("system", "machine", "outcome"),
    [("Darwin", "arm64", "unsupported"), ("Windows", "AMD64", "pass")],
)
def test_npu_tests_are_unsupported_where_no_wheel_has_the_plugin(
    tmp_path, system, machine, outcome
):
    tests = f"""
    import platform
    from genai_compat.stages.backends import NPU_STATIC, PAGED
    platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}

    @pytest.mark.parametrize("backend", [NPU_STATIC, PAGED], ids=str)
    def test_it(backend): agree()
    """
    run = Project(tmp_path, tests).run()
    assert (run["it[npu-static]"].outcome, run["it[paged]"].outcome) == (outcome, "pass")


@pytest.mark.parametrize(
    ("cores", "allowed", "count"),
    [("0 0", {0, 1}, 1), ("0 1", {0, 1}, 2), ("0 1", {1}, 1), ("0 1 0 1", {0, 2}, 1)],
)
def test_hardware_threads_of_one_core_count_once(cores, allowed, count):
    processors = [{"processor": str(n), "core id": core} for n, core in enumerate(cores.split())]
    assert physical_cores([*processors, {}], allowed) == count
