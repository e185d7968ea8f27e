"""Choosing a failure from result files, and taking from them only what is safe to run.

A result may come from a stranger. Each value that reaches pytest or uv is checked here first.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from genai_compat.errors import BadInput, suggestion
from genai_compat.paths import PROJECT
from genai_compat.results.format import BROKEN, Outcome, Record, Result
from genai_compat.results.runs import Run, in_order

_VERSION = re.compile(r"\d[\w.]*(\+[\w.]+)?")
# Only the libraries under test, so that a result cannot have another package installed.
_PIN = re.compile(
    r"(torch|torchvision|transformers|tokenizers|optimum|optimum-intel|nncf|numpy|huggingface-hub"
    r"|openvino|openvino-genai|openvino-tokenizers)==\d[\w.]*"
)
_SUITE_FILE = re.compile(r"tests(/\w+)+\.py")
_WORD = re.compile(r"[\w,:.-]*")
_PROPERTY = re.compile(r"(?!.*(DIR|PATH|FILE|EXTENSION))[A-Z][A-Z0-9_]*|scheduler_config")
_SIMPLE = r"[\w.-]+"
_FOLDER_OR_ID = r"[^\x00-\x1f]+"
# The options of `check`'s tests that name data only.
_TEST_OPTIONS = {
    **dict.fromkeys(("model", "reference", "base", "inputs"), _FOLDER_OR_ID),
    "weight-format": _SIMPLE,
    "longest": r"\d+",
    "export-flags": r"( ?(--sym|--group-size -?\d+|--ratio [\d.]+|--group-size-fallback \w+))*",
}
_TRUST = "--trust-remote-code"


@dataclass(frozen=True)
class Failed:
    """A failing test, in the result that holds it."""

    result: Result
    record: Record

    @property
    def outcome(self) -> Outcome:
        return self.record.observed or self.record.outcome


def choose(runs: Sequence[Run], typed: str) -> Failed:
    """By a test's id, a known issue's name, or a part of an id. The newest versions come first."""
    everything = (
        Failed(run.result, each) for run in in_order(runs)[::-1] for each in run.result.tests
    )
    failures = [each for each in everything if each.outcome in BROKEN and "::" in each.record.id]
    by_id = {each.record.id: each for each in reversed(failures)}
    if typed in by_id:
        return by_id[typed]
    if of_issue := [each for each in failures if each.record.known_issue == typed]:
        # The quickest test has as a rule the smallest model and the fewest calls.
        newest = [each for each in of_issue if each.result is of_issue[0].result]
        return min(newest, key=lambda each: each.record.seconds)
    matches = sorted(name for name in by_id if typed in name)
    if len(matches) > 1:
        raise BadInput(
            "\n  ".join([f"{typed!r} is in several failing tests:", *map(ascii, matches[:20])])
        )
    if not matches:
        names = [*by_id, *filter(None, (each.record.known_issue for each in failures))]
        raise BadInput(
            f"No failing test has {typed!r} in its id, or as its known issue."
            + suggestion(typed, names)
        )
    return by_id[matches[0]]


def pytest_argument(record: Record, typed: str) -> str:
    """The test for pytest. A file outside the suite is code that only the user may name."""
    file, _, name = record.id.partition("::")
    if _SUITE_FILE.fullmatch(file) and (PROJECT / file).is_file():
        return f"{PROJECT / file}::{name}"
    if typed != record.id:
        raise BadInput(
            f"{record.id!r} is not a test of the suite. If it is your own, give its whole id."
        )
    if not (file.endswith(".py") and Path(file).is_file()):
        raise BadInput(f"{file!r} is not here. Run `repro` in the folder where that test ran.")
    return f"{Path(file).absolute()}::{name}"


def version_of(packages: dict[str, str], package: str) -> list[str]:
    if package in packages and not _VERSION.fullmatch(packages[package]):
        raise BadInput(f"The result gives {packages[package]!r} as the version of {package}.")
    return [packages[package]] if package in packages else []


def pins_of(result: Result) -> list[str]:
    """The releases that `--with` put into the cell, in place of those that it had."""
    pins = [each for each in result.overrides.get("with", "").split(", ") if each]
    if not all(map(_PIN.fullmatch, pins)):
        raise BadInput(
            "That run used --with, and a script can name only releases of the libraries under test."
        )
    return pins


def device_of(result: Result) -> str | None:
    device = result.overrides.get("device")
    if device and not _WORD.fullmatch(device):
        raise BadInput(f"The result gives {device!r} as its device.")
    return device


def ov_config_of(result: Result) -> str | None:
    """Some of OpenVINO's properties load a library or write files."""
    text = result.overrides.get("ov-config")
    try:
        properties = json.loads(text or "{}")
        is_plain = all(map(_PROPERTY.fullmatch, properties.keys())) and not re.search(
            r"[/\\]", text or ""
        )
    except (ValueError, AttributeError, RecursionError):
        is_plain = False
    if not is_plain:
        raise BadInput(
            f"That run's OpenVINO properties may name files: {text!r:.300}. "
            "If you trust them, give them again with --ov-config."
        )
    return text


def options_of(result: Result, *, trust_remote_code: bool) -> tuple[str, ...]:
    for option in result.test_options:
        name, _, value = option.removeprefix("--").partition("=")
        if option == _TRUST:
            if not trust_remote_code:
                raise BadInput(
                    f"That run executed the model's own code. To allow it, add {_TRUST}."
                )
        elif not (option.startswith("--") and re.fullmatch(_TEST_OPTIONS.get(name, "(?!)"), value)):
            raise BadInput(f"`repro` does not pass on the result's option {option!r:.200}.")
    return result.test_options
