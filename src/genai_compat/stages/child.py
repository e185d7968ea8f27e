"""A long-lived child process whose crash or hang is one call's failure."""

import json
import os
import queue
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from genai_compat.redaction import redact
from genai_compat.results.format import Outcome, Stage
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.workers import arrays

WORKERS = Path(arrays.__file__).parent

_ENVIRONMENT = {
    # Recent OpenVINO and nncf obey the first; older ones send nothing when they see CI.
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "CI": "true",
    "NNCF_CI": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Children are given folders. Offline, they cannot fetch code from the Hub either.
    "HF_HUB_OFFLINE": "1",
    "TOKENIZERS_PARALLELISM": "false",
    # Spinning threads of an idle stage would take the cores from a busy one.
    "OMP_WAIT_POLICY": "PASSIVE",
    "PYTHONSAFEPATH": "1",
}
_LOG_CHUNK = 1024
_LOG_CHUNKS_KEPT = 8
_LOG_LINES_SHOWN = 5


def as_json(value: object) -> str:
    return json.dumps(value, default=arrays.encode)


class Child:
    """Calls functions of `workers`. The process starts on first use, and again after it dies."""

    def __init__(self, python: str, environment: Mapping[str, str] | None = None) -> None:
        self._python = python
        self._environment = {**os.environ, **_ENVIRONMENT, **(environment or {})}
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()
        self.busy_seconds = 0.0

    def call(self, stage: Stage, timeout: float, function: str, /, **arguments: object) -> Any:
        request = as_json({"function": function, "arguments": arguments}).encode() + b"\n"
        with self._turn:
            try:
                reply = self._exchange(request, stage, timeout)
            except BaseException:
                # Its answer may yet come, and must not be taken for the next call's.
                self.stop()
                raise
        if "error" in reply:
            failure = StageFailure(stage, reply["error"])
            failure.add_note(self._log_text())
            raise failure
        self.busy_seconds += reply["seconds"]
        return reply["value"]

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()
            assert process.stdin
            with suppress(OSError):
                process.stdin.close()

    def _exchange(self, request: bytes, stage: Stage, timeout: float) -> dict[str, Any]:
        process = self._process or self._start()
        assert process.stdin
        # A dead child shows below, as the end of its replies.
        with suppress(OSError):
            process.stdin.write(request)
            process.stdin.flush()
        try:
            line = self._replies.get(timeout=timeout)
        except queue.Empty:
            raise StageFailure(stage, f"No answer in {timeout:g} s", Outcome.TIMEOUT) from None
        if not line.endswith(b"\n"):
            ending = _ending(process.wait())
            self._log_reader.join(timeout=1)
            last_words = "\n".join(self._log_text().splitlines()[-_LOG_LINES_SHOWN:])
            raise StageFailure(stage, f"The process {ending}\n{last_words}".strip(), Outcome.CRASH)
        return dict(json.loads(line))

    def _start(self) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        command = [self._python, str(WORKERS / "serve.py")]
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=self._environment
        )
        self._replies: queue.Queue[bytes] = queue.Queue()
        self._log: deque[bytes] = deque(maxlen=_LOG_CHUNKS_KEPT)
        self._log_reader = threading.Thread(
            target=_keep_tail, args=(process.stderr, self._log), daemon=True
        )
        self._log_reader.start()
        threading.Thread(target=_forward, args=(process.stdout, self._replies), daemon=True).start()
        self._process = process
        return process

    def _log_text(self) -> str:
        return redact(b"".join(self._log.copy()).decode(errors="replace"))


def _forward(stream: IO[bytes], replies: "queue.Queue[bytes]") -> None:
    with stream:
        for line in stream:
            replies.put(line)
    replies.put(b"")


def _keep_tail(stream: IO[bytes], log: deque[bytes]) -> None:
    with stream:
        while chunk := os.read(stream.fileno(), _LOG_CHUNK):
            log.append(chunk)


def _ending(status: int) -> str:
    if status < 0:
        return f"died of {signal.Signals(-status).name}"
    return f"exited with status {status:#x}" if status > 255 else f"exited with status {status}"
