"""The child's program: one JSON call per line in, one JSON reply per line out.

It runs in any environment's Python, so it imports nothing of genai-compat. Each call brings the
source of its function.
"""

import base64
import gc
import json
import linecache
import os
import time
import traceback
from collections import defaultdict
from functools import cache
from typing import Any

_shelves: defaultdict[str, dict[str, object]] = defaultdict(dict)


def encode(value: Any) -> object:
    """The `default` of `json.dumps`, for what JSON lacks."""
    if isinstance(value, set | frozenset):
        return {"$set": sorted(value)}
    if not hasattr(value, "dtype") or not hasattr(value, "tobytes"):
        raise TypeError(
            f"A {type(value).__name__} cannot pass between processes. Use numbers, text, lists, "
            "sets, dictionaries or NumPy arrays."
        )
    if not value.shape:
        return value.item()
    data = base64.b64encode(value.tobytes()).decode()
    return {"$array": data, "dtype": value.dtype.str, "shape": value.shape}


def decode(table: dict[str, Any]) -> object:
    """The `object_hook` of `json.loads`, which undoes `encode`."""
    if "$set" in table:
        return set(table["$set"])
    if "$array" not in table:
        return table
    import numpy as np

    data = bytearray(base64.b64decode(table["$array"]))
    return np.frombuffer(data, table["dtype"]).reshape(table["shape"])


def main() -> None:
    # Native libraries print to descriptor 1, which must not corrupt the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Importing torch and transformers makes a million objects, none of them garbage.
    gc.set_threshold(100_000)
    requests = os.fdopen(os.dup(0))
    # With no input to read, a library's "run remote code? [y/N]" is answered with a refusal.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for line in requests:
        print(_reply(line), file=replies, flush=True)


def _reply(line: str) -> str:
    used: list[tuple[str, str]] = []
    try:
        call = json.loads(line, object_hook=decode)
        started = time.perf_counter()
        value = _make(call, used)
        return json.dumps(
            {"value": value, "seconds": time.perf_counter() - started}, default=encode
        )
    except Exception as error:
        traceback.print_exc()
        # A failed request can stay queued in a pipeline and fail the next test too.
        for shelf, key in used:
            _shelves[shelf].pop(key, None)
        return json.dumps({"error": f"{type(error).__name__}: {error}"})


def _make(call: dict[str, Any], used: list[tuple[str, str]]) -> Any:
    arguments = {
        name: _kept(value, used) if isinstance(value, dict) and "$source" in value else value
        for name, value in call["arguments"].items()
    }
    namespace = _namespace(call["$source"])
    namespace.update(call["captured"])
    return namespace["__entry__"](**arguments)


def _kept(call: dict[str, Any], used: list[tuple[str, str]]) -> object:
    shelf, key = _shelves[call["shelf"]], call["key"]
    used.append((call["shelf"], key))
    if key in shelf:
        shelf[key] = shelf.pop(key)
        return shelf[key]
    # First, so that the old model's memory is free for the new one.
    while len(shelf) >= call["room"]:
        del shelf[next(iter(shelf))]
    return shelf.setdefault(key, _make(call, used))


@cache
def _namespace(source: str) -> dict[str, Any]:
    name = f"<excerpt {source.rpartition(' = ')[2][:40]} {hash(source) % 10_000}>"
    # So that a traceback shows the lines.
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    namespace = {"__name__": "__main__"}
    exec(compile(source, name, "exec"), namespace)
    return namespace


if __name__ == "__main__":
    main()
