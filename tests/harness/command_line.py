"""The command line as a user starts it, and the results that it leaves."""

import json
import os
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "genai_compat"]


def cli(*arguments, cwd=None, **variables):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def results(folder="results"):
    return {path.stem: json.loads(path.read_bytes()) for path in Path(folder).glob("*.json")}
