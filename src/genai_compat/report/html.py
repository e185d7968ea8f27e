"""A document as one page that needs no other file and no network."""

import base64
import hashlib
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files

import jinja2
import msgspec

from genai_compat import shell
from genai_compat.redaction import redact
from genai_compat.report.causes import kind_of
from genai_compat.report.document import MAIN_PACKAGES, Document, clipped, printable
from genai_compat.report.squares import Square, state_of_run
from genai_compat.results.format import Outcome, Record
from genai_compat.results.runs import Run

_MOST_ROWS = 2000
_LONGEST_MESSAGE = 4000
# Most texts recur in many findings, and each call reads the whole environment.
_redact = lru_cache(maxsize=4096)(redact)


def render(document: Document, runs: Sequence[Run]) -> str:
    style, script = _asset("style.css"), _asset("script.js")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["printable"] = printable
    environment.tests["square"] = lambda entry: isinstance(entry, Square)
    return environment.from_string(_asset("page.html")).render(
        document=document,
        most_rows=_MOST_ROWS,
        run_numbers={run: number for number, run in enumerate(runs)},
        data=_data(runs),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
    )


def _data(runs: Sequence[Run]) -> dict[str, object]:
    """Each test and each distinct finding is stored once; a run is a list of their numbers."""
    tests = {test.id: test for run in runs for test in run.result.tests}
    findings: dict[bytes, int] = {}

    def numbers(run: Run) -> list[int | None]:
        found = {
            test.id: findings.setdefault(_finding(test), len(findings)) for test in run.result.tests
        }
        return [found.get(test) for test in tests]

    described = [_redacted(_run(run)) | {"findings": numbers(run)} for run in runs]
    return {
        "mainPackages": MAIN_PACKAGES,
        "runs": described,
        "tests": [_redacted(_test(test)) for test in tests.values()],
        "findings": [_redacted(msgspec.json.decode(finding)) for finding in findings],
    }


def _test(test: Record) -> dict[str, object]:
    return {"id": test.id, "quoted": shell.quote(test.id), "suite": test.suite, "model": test.model}


def _finding(test: Record) -> bytes:
    if test.outcome is Outcome.PASS:
        return b'{"outcome": "pass", "kind": "pass"}'
    return msgspec.json.encode(
        {
            "outcome": test.outcome,
            "kind": kind_of(test),
            "message": clipped(test.message, _LONGEST_MESSAGE),
            "known_issue": test.known_issue,
            "reason": clipped(test.reason, _LONGEST_MESSAGE),
            "remedy": clipped(test.remedy, _LONGEST_MESSAGE),
            "difference": test.difference,
            "details": test.details,
        }
    )


def _run(run: Run) -> dict[str, object]:
    result = run.result
    facts = {
        "GenAI build": result.genai_build,
        "CPU": result.host.cpu,
        "Python": result.host.python,
        "Started": result.started,
    }
    return {
        "name": run.name,
        "state": state_of_run(run).meaning,
        "problems": "\n".join(result.problems),
        "rerun": result.rerun,
        "facts": facts,
        "packages": _freeze(result.packages),
        "runtime_packages": _freeze(result.runtime_packages),
    }


def _freeze(packages: dict[str, str]) -> str:
    return "\n".join(f"{name}=={version}" for name, version in sorted(packages.items()))


def _redacted(table: dict[str, object]) -> dict[str, object]:
    def clean(value: object) -> object:
        if isinstance(value, dict):
            return _redacted(value)
        return _redact(value) if isinstance(value, str) else value

    return {key: clean(value) for key, value in table.items()}


def _asset(name: str) -> str:
    return (files("genai_compat.report") / "page" / name).read_text(encoding="utf-8")


def _hash(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
