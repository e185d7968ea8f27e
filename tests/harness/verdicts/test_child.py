"""The real child process, given a worker that misbehaves through the standard library."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from genai_compat.results.format import Stage
from genai_compat.stages.artifacts import OUTPUT, Artifacts
from genai_compat.stages.calls import call
from genai_compat.stages.child import Child
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.store import Store

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

PATIENCE = 60


def evaluate(code, padding=""):
    import ctypes
    import resource
    import tempfile

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    return eval(code, {"ctypes": ctypes, "os": os, "signal": signal, "tempfile": tempfile})


@pytest.fixture
def child(tmp_path):
    child = Child(sys.executable, {"PYTHONPATH": str(tmp_path)})
    yield child
    child.close()


def run(child, code, timeout=PATIENCE, **arguments):
    return child.make(call(evaluate, code, **arguments), Stage.GENERATE, timeout)


def failure(child, code, timeout=PATIENCE, **arguments):
    with pytest.raises(StageFailure) as caught:
        run(child, code, timeout, **arguments)
    return caught.value


def test_an_exception_leaves_the_process_running(child):
    pid = run(child, "os.getpid()")
    error = failure(child, "1 / 0")
    assert (error.outcome, str(error)) == ("error", "ZeroDivisionError: division by zero")
    assert run(child, "os.getpid()") == pid


def fail_with_the_pid(output, attempt):
    raise RuntimeError(os.getpid())


@pytest.mark.parametrize(("is_traced", "processes"), [(True, 2), (False, 1)])
def test_a_failed_trace_ends_the_exporters_process(tmp_path, is_traced, processes):
    pids = set()
    with closing(Artifacts(Store(tmp_path), print, ignore_caps=False)) as artifacts:
        for attempt in range(2):
            work = call(fail_with_the_pid, OUTPUT, attempt)
            with pytest.raises(StageFailure, match=r"RuntimeError: \d+") as caught:
                artifacts.export(work, "model", is_traced=is_traced).fetch()
            pids.add(str(caught.value))
    assert len(pids) == processes


@pytest.mark.parametrize(
    ("code", "ending", "is_machine"),
    [
        (
            "os.write(2, b'on SIGTERM'), ctypes.string_at(0)",
            "died of SIGSEGV (invalid memory access)\non SIGTERM",
            False,
        ),
        ("os.abort()", "died of SIGABRT (aborted)", False),
        ("os._exit(0)", "exited with status 0", False),
        ("signal.raise_signal(signal.SIGKILL)", "died of SIGKILL (stopped from outside)", True),
        ("signal.raise_signal(40)", "died of signal 40", False),
    ],
)
def test_a_crash_is_one_calls_failure(child, code, ending, is_machine):
    crash = failure(child, code)
    assert (crash.outcome, str(crash)) == ("crash", f"The process {ending}")
    assert crash.is_machine_trouble is is_machine
    assert run(child, "1") == 1


def test_a_child_can_print_what_the_code_page_lacks():
    with closing(
        Child(sys.executable, inherited=os.environ | {"PYTHONIOENCODING": "cp932"})
    ) as child:
        assert run(child, "print('━╸ é', flush=True)") is None


def test_earlier_output_is_not_blamed_for_a_crash(child):
    # An error's note is the output so far, which shows when the parent has read it.
    while not failure(child, "1 / 0").__notes__[0].endswith("by zero\n"):
        pass
    run(child, "1")
    assert str(failure(child, "os.abort()")) == "The process died of SIGABRT (aborted)"


def test_a_hang_ends_the_process(child):
    pid = run(child, "os.getpid()")
    assert failure(child, "signal.pause()", timeout=0.1).outcome == "timeout"
    assert not psutil.pid_exists(pid)
    assert run(child, "1") == 1


def test_temporary_files_go_with_the_process(child):
    left = Path(run(child, "tempfile.mkstemp()[1]"))
    assert left.exists()
    child.close()
    assert not left.exists()


def test_a_child_that_does_not_read_times_out(child):
    os.kill(run(child, "os.getpid()"), signal.SIGSTOP)
    assert failure(child, "1", timeout=0.1, padding="x" * 2**20).outcome == "timeout"


def test_a_flood_neither_blocks_nor_piles_up(child):
    flood = "[os.write(fd, b'x' * 2**20) for fd in (1, 2) * 8]"
    assert run(child, f"{flood} and 7") == 7
    assert len(str(failure(child, f"{flood}, os.abort()"))) < 10_000


def test_output_at_start_up_is_no_reply(child, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome', flush=True)")
    assert "Welcome" in str(failure(child, "1"))


def test_a_killed_parent_leaves_no_orphan():
    # The call holds the GIL, as native code may, and kills the parent from inside the hang.
    hang = "ctypes.PyDLL(None).system(b'kill -9 %d; kill -STOP $PPID' % os.getppid())"
    script = (
        "import runpy, sys; from genai_compat.stages.child import Child\n"
        f"run, child = runpy.run_path({__file__!r})['run'], Child(sys.executable)\n"
        "print(run(child, 'tempfile.mkstemp()[1]')); input()\n"
        f"run(child, {hang!r})"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe) as parent:
        left = Path(parent.stdout.readline().decode().strip())
        orphans = psutil.Process(parent.pid).children()
        parent.communicate(b"\n")
    assert parent.returncode == -signal.SIGKILL
    assert [has_ended(orphan) for orphan in orphans] == [True, True]
    assert not left.exists()


def test_a_terminated_command_leaves_no_temporary_files():
    """The command's reaper ends the test process, and must let the child's reaper finish."""
    tests = (
        "import runpy, signal, sys; from genai_compat.stages.child import Child\n"
        f"run, child = runpy.run_path({__file__!r})['run'], Child(sys.executable)\n"
        "print(run(child, 'tempfile.mkstemp()[1]'), flush=True); signal.pause()"
    )
    script = (
        "import os, sys; from genai_compat.environments.processes import run\n"
        f"run([sys.executable, '-c', {tests!r}], os.environ)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as command:
        left = Path(command.stdout.readline().decode().strip())
        assert left.is_file()
        family = psutil.Process(command.pid).children(recursive=True)
        command.terminate()
    assert all(map(has_ended, family))
    assert not left.parent.exists()


def has_ended(process):
    """In a container nobody may reap an orphan, so a zombie counts."""
    for _ in range(10 * PATIENCE):
        try:
            psutil.wait_procs([process], timeout=0.1)
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
    process.kill()
    return False
