"""The child's main loop: one JSON call per line in, one JSON reply per line out."""

import gc
import importlib
import json
import os
import queue
import sys
import threading
import time
import traceback
import types
from typing import IO, Any


def main() -> None:
    # Native libraries print to descriptor 1, which must not corrupt the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Importing torch and transformers makes a million objects, none of them garbage.
    gc.set_threshold(100_000)
    package = types.ModuleType("workers")
    package.__path__ = [os.path.dirname(__file__)]  # noqa: PTH120 - import paths are strings
    sys.modules["workers"] = package
    calls: queue.Queue[str] = queue.Queue()
    requests = os.fdopen(os.dup(0))
    # With no input to read, a library's "run remote code? [y/N]" is answered with a refusal.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        print(_answer(calls.get()), file=replies, flush=True)


def _listen(requests: IO[str], calls: "queue.Queue[str]") -> None:
    for line in requests:
        calls.put(line)
    # The parent is gone. Leave even in the middle of a call, so that no orphan remains.
    os._exit(0)


def _answer(line: str) -> str:
    try:
        arrays = importlib.import_module("workers.arrays")
        call: dict[str, Any] = json.loads(line, object_hook=arrays.decode)
        module, name = call["function"].split(".")
        started = time.perf_counter()
        value = getattr(importlib.import_module(f"workers.{module}"), name)(**call["arguments"])
        return json.dumps({"value": value, "seconds": time.perf_counter() - started})
    except Exception as error:
        traceback.print_exc()
        return json.dumps({"error": f"{type(error).__name__}: {error}"})


if __name__ == "__main__":
    main()
