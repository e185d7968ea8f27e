"""Makes an early Ctrl-C wait until `run` has put on record that it began.

Otherwise the last run's result would pass for this one's.
"""

import _thread
import signal
import threading

# Finding an ad hoc cell may need the network, for which nobody who pressed Ctrl-C should wait.
_LONGEST_WAIT_SECONDS = 3
_waiting: list[threading.Timer] = []


def hold() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _postpone)


def release() -> None:
    """Raises KeyboardInterrupt if Ctrl-C was pressed meanwhile."""
    if signal.getsignal(signal.SIGINT) is _postpone:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if _waiting:
        _waiting.pop().cancel()
        raise KeyboardInterrupt


def _postpone(*_: object) -> None:
    # A second Ctrl-C acts at once.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(_LONGEST_WAIT_SECONDS, _thread.interrupt_main)
    timer.daemon = True
    _waiting.append(timer)
    timer.start()
