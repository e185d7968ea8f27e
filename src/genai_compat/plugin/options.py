"""The plugin's command-line options."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import pytest

from genai_compat.known.issues import BUNDLED
from genai_compat.known.recording import ONLY_EXACT
from genai_compat.pipelines import SUITES


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError('expected a JSON object, such as {"NUM_STREAMS": 1}')
    return value


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("genai-compat").addoption
    add("--suite", action="append", default=[], choices=SUITES, help="run only this suite")
    add("--quick", action="store_true", help="run only chosen tiny models, with no download")
    add("--out", type=Path, help="write the result file and JUnit XML into this folder")
    add("--device", default="CPU", type=str.upper, help="the device that GenAI runs on")
    add("--ov-config", default={}, type=_json_object, help="OpenVINO properties, as JSON")
    add("--runtime-python", default=sys.executable, help="the interpreter that runs GenAI")
    add("--genai-timeout", default=300, type=float, help="seconds after which a call has hung")
    add("--known-issues", default=BUNDLED, type=Path, metavar="FILE")
    add("--no-known-issues", action="store_true", help="let no known issue excuse a failure")
    add(ONLY_EXACT, action="store_true", help="set by `genai-compat record-answers`")
    add("--ignore-caps", action="store_true", help="export beyond declared upper bounds")
    add("--brief", action="store_true", help="set by `genai-compat run`, which sums the tests up")
    add("--load-ahead", action="store_true", help="set by `genai-compat run`, if a core is idle")
    add("--run-order", type=Path, help="set by `genai-compat run`")
