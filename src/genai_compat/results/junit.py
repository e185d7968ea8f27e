"""A result as JUnit XML."""

import re
from xml.etree import ElementTree

from genai_compat.results.format import AGREEING, Outcome, Record, Result
from genai_compat.results.verdict import gaps

_SKIPPED = (Outcome.KNOWN, Outcome.UNSUPPORTED)
_FAILED = (Outcome.MISMATCH, Outcome.FIXED)
# XML has no way to write these, not even as character references.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(result: Result, title: str) -> bytes:
    suite = ElementTree.Element("testsuite", name=title, time=str(result.seconds))
    for record in result.tests:
        file, _, name = _writable(record.id).partition("::")
        case = ElementTree.SubElement(
            suite, "testcase", classname=file, name=name, time=str(record.seconds)
        )
        if record.outcome not in AGREEING:
            message = _writable(record.message)
            summary = f"{record.outcome}: {message}".splitlines()[0]
            ElementTree.SubElement(case, _tag(record), message=summary).text = message
    for problem in gaps(result):
        case = ElementTree.SubElement(suite, "testcase", classname=result.cell, name="run")
        ElementTree.SubElement(case, "error", message=_writable(problem))
    totals = {"tests": ".", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for total, tag in totals.items():
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    return bytes(ElementTree.tostring(suite, encoding="utf-8", xml_declaration=True))


def _tag(record: Record) -> str:
    if record.outcome in _SKIPPED:
        return "skipped"
    return "failure" if record.outcome in _FAILED else "error"


def _writable(text: str) -> str:
    return _UNWRITABLE.sub(lambda match: ascii(match[0])[1:-1], text)
