"""A long-lived child process whose crash or hang is one call's failure."""

import json
import os
import queue
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import IO, Any, TypeVar, cast

from genai_compat.orphans import reaped
from genai_compat.redaction import redact
from genai_compat.results import crashes
from genai_compat.results.format import Outcome, Stage
from genai_compat.stages import fingerprints, serve
from genai_compat.stages.calls import Call, Folder
from genai_compat.stages.excerpts import captured, excerpt
from genai_compat.stages.failure import StageFailure
from genai_compat.telemetry import TELEMETRY_OFF

T = TypeVar("T")

_ENVIRONMENT = {
    **TELEMETRY_OFF,
    # Children are given folders. Offline, they cannot fetch code from the Hub either.
    "HF_HUB_OFFLINE": "1",
    "TOKENIZERS_PARALLELISM": "false",
    # Spinning threads of an idle stage would take the cores from a busy one.
    "OMP_WAIT_POLICY": "PASSIVE",
    "PYTHONSAFEPATH": "1",
    # On Windows a pipe gets the system's code page, in which nncf cannot draw its progress bar.
    "PYTHONIOENCODING": "utf-8",
}
_LOG_BYTES_KEPT = 8192
_LOG_LINES_SHOWN = 5


def _for_the_child(value: object) -> object:
    if isinstance(value, Folder):
        return str(value.fetch())
    if not isinstance(value, Call):
        return serve.encode(value)
    place = (
        {
            "shelf": value.shelf,
            "room": value.room,
            "key": fingerprints.digest([value, value.edition]),
        }
        if value.shelf
        else {}
    )
    source = {"$source": excerpt(value.function), "captured": captured(value.function)}
    return {**source, "arguments": dict(value.arguments), **place}


class Child:
    """Makes calls in another Python. The process starts on first use, and again after it dies."""

    def __init__(
        self,
        python: str,
        environment: Mapping[str, str] | None = None,
        inherited: Mapping[str, str] = os.environ,
    ) -> None:
        self._python = python
        self._environment = {**inherited, **_ENVIRONMENT, **(environment or {})}
        self._process: _Process | None = None
        self._turn = threading.Lock()
        self.busy_seconds = 0.0

    def make(self, call: Call[T], stage: Stage, timeout: float, *, error_spoils: bool = False) -> T:
        """What the call returns, as JSON carries it: a tuple comes back as a list.

        With `error_spoils`, the call after an error gets a new process.
        """
        request = json.dumps(call, default=_for_the_child).encode() + b"\n"
        with self._turn:
            process = self._process = self._process or _Process(self._python, self._environment)
            try:
                reply = process.exchange(request, stage, timeout)
            except BaseException:
                # Its answer may yet come, and must not be taken for the next call's.
                self.close()
                raise
            if "error" in reply:
                failure = StageFailure(stage, reply["error"])
                failure.add_note(process.log_text())
                if error_spoils:
                    self.close()
                raise failure
        self.busy_seconds += reply["seconds"]
        return cast(T, reply["value"])

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()


class _Process:
    def __init__(self, python: str, environment: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        # A killed process cannot remove its temporary files, which may hold a whole model.
        scratch = tempfile.mkdtemp(prefix="genai-compat-")
        environment = {**environment, "TMPDIR": scratch}
        self._server = subprocess.Popen(
            [python, serve.__file__], stdin=pipe, stdout=pipe, stderr=pipe, env=environment
        )
        self._reaping = ExitStack()
        self._reaping.enter_context(reaped(self._server.pid, scratch))
        self._replies: queue.Queue[bytes] = queue.Queue()
        self._log = bytearray()
        self._log_reader = _in_background(_keep_tail, self._server.stderr, self._log)
        _in_background(_forward, self._server.stdout, self._replies)

    def exchange(self, request: bytes, stage: Stage, timeout: float) -> dict[str, Any]:
        # What an earlier call printed must not pass for the cause of this one's failure.
        self._log.clear()
        # A large request blocks until the child reads it, which a hung one never does.
        _in_background(_send, self._server.stdin, request)
        try:
            line = self._replies.get(timeout=timeout)
        except queue.Empty:
            raise StageFailure(stage, f"No answer in {timeout:g} s", Outcome.TIMEOUT) from None
        if not line.endswith(b"\n"):
            raise StageFailure(stage, self._crash_message(), Outcome.CRASH)
        try:
            return dict(json.loads(line, object_hook=serve.decode))
        except (ValueError, TypeError):
            raise StageFailure(stage, f"The process printed {line!r:.200}, not a reply") from None

    def kill(self) -> None:
        self._server.kill()
        self._reaping.close()
        self._server.wait()
        assert self._server.stdin
        with suppress(OSError):
            self._server.stdin.close()

    def log_text(self) -> str:
        return redact(self._log.decode(errors="replace"))

    def _crash_message(self) -> str:
        ending = crashes.ending(self._server.wait())
        self._log_reader.join(timeout=1)
        last_words = self.log_text().splitlines()[-_LOG_LINES_SHOWN:]
        return "\n".join([f"The process {ending}", *last_words]).strip()


def _in_background(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _send(stream: IO[bytes], request: bytes) -> None:
    # A dead child shows as the end of its replies, and its input may be closed by now.
    with suppress(OSError, ValueError):
        stream.write(request)
        stream.flush()


def _forward(stream: IO[bytes], replies: "queue.Queue[bytes]") -> None:
    with stream:
        for line in stream:
            replies.put(line)
    replies.put(b"")


def _keep_tail(stream: IO[bytes], log: bytearray) -> None:
    with stream:
        while chunk := os.read(stream.fileno(), _LOG_BYTES_KEPT):
            log += chunk
            del log[:-_LOG_BYTES_KEPT]
