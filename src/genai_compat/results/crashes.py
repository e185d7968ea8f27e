"""What the end of a process means. Linux and macOS give a signal, and Windows an exit status."""

import re
import signal
import sys
from typing import NamedTuple

STOPPED = "stopped from outside"


class _Crash(NamedTuple):
    meaning: str
    signals: tuple[str, ...]
    windows_statuses: tuple[int, ...]


_CRASHES = (
    # A stack overflow is SIGSEGV too, and macOS reports some stray accesses as SIGBUS.
    _Crash("invalid memory access", ("SIGSEGV", "SIGBUS"), (0xC0000005, 0xC00000FD, 0xC0000006)),
    # abort() has three statuses. A corrupt heap and an uncaught C++ exception abort on Linux.
    _Crash("aborted", ("SIGABRT",), (3, 0x40000015, 0xC0000409, 0xC0000374, 0xE06D7363)),
    _Crash("arithmetic fault", ("SIGFPE",), (0xC0000094, 0xC0000095, 0xC000008E)),
    _Crash("illegal instruction", ("SIGILL",), (0xC000001D,)),
    # By a person, a limit, or the system for lack of memory.
    _Crash(
        STOPPED,
        ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGXFSZ"),
        (0xC000013A, 0xC0000017, 0xC000012D, 0x40010004),
    ),
)
_ENDING = re.compile(
    r"(?P<words>died of (?P<signal>SIG\w+)|exited with status (?P<status>0x[0-9a-f]+|[1-9]\d*))"
    rf"(?: \((?P<meaning>{'|'.join(crash.meaning for crash in _CRASHES)})\))?"
)


def ending(status: int) -> str:
    """Such as "died of SIGSEGV (invalid memory access)", from the `returncode` of a process."""
    if status < 0:
        names = {each.value: each.name for each in signal.Signals}
        name = names.get(-status, f"signal {-status}")
        words, crash = f"died of {name}", _by_signal(name)
    else:
        words = f"exited with status {status:{'#x' if status > 255 else 'd'}}"
        crash = _by_status(status) if sys.platform == "win32" else None
    return f"{words} ({crash.meaning})" if crash else words


def is_windows_crash(status: int) -> bool:
    """A program may choose a small status for itself, so only the system's own count."""
    return status > 255 and _by_status(status) is not None


def wordings(message: str) -> list[str]:
    """A crash's message with its meaning and without, and a Windows status as its signal.

    A known issue may quote any of them, and a stored message may lack the meaning.
    """
    found = _ENDING.search(message.partition("\n")[0])
    if found is None:
        return [message]
    words, crash = found["words"], None
    if found["signal"]:
        crash = _by_signal(found["signal"])
    elif found["meaning"] or found["status"].startswith("0x"):
        crash = _by_status(int(found["status"], 0))
    if crash is None:
        return [message]
    forms = [f"{words} ({crash.meaning})", words]
    forms += [] if found["signal"] else [f"died of {crash.signals[0]}"]
    return [message.replace(found[0], form, 1) for form in forms]


def _by_signal(name: str) -> _Crash | None:
    return next((crash for crash in _CRASHES if name in crash.signals), None)


def _by_status(status: int) -> _Crash | None:
    return next((crash for crash in _CRASHES if status in crash.windows_statuses), None)
