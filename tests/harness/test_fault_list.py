"""docs/list_faults.py, which writes the manual's list of open faults."""

import runpy
import shutil
from types import SimpleNamespace

from markdown_it import MarkdownIt
from sample_results import record, result, saved

from genai_compat.known.issues import KnownIssue
from genai_compat.paths import PROJECT

script = SimpleNamespace(**runpy.run_path(str(PROJECT / "docs" / "list_faults.py")))


def issue(name, reason="It is wrong.", **fields):
    return KnownIssue(name=name, reason=reason, outcome="mismatch", **fields)


def test_a_fault_is_listed_once_while_the_newest_cell_has_it():
    issues = [
        issue("open", cpu_feature="amx_bf16"),
        issue("fixed", runtime=["openvino-genai<2025.3"]),
        issue("symptom", "The fault of open, seen again."),
        issue("longer", "The fault of fixed, which lasts.", exporter=["transformers>=5.0"]),
    ]
    found = script.open_faults(issues, script.newest_cell()[1])
    assert [fault.name for fault in found] == ["open", "longer"]


def test_a_reason_keeps_its_text_and_its_code():
    html = MarkdownIt().renderInline(script.escaped("<b> *a* _b_ c_d [e](f) `<g_>`"))
    assert html == "&lt;b&gt; *a* _b_ c_d [e](f) <code>&lt;g_&gt;</code>"


def test_each_link_of_the_index_leads_to_an_area_with_its_reproducers(tmp_path):
    known = record("ngram", "known", known_issue="ngram-ban-needs-beams")
    saved(tmp_path, result("4.57.6", known), result("5.5.0", known))
    index = tmp_path / "compatibility.md"
    shutil.copy(PROJECT / "docs" / index.name, index)
    script.main(tmp_path, tmp_path)
    once = index.read_text(encoding="utf-8")
    script.main(tmp_path, tmp_path)
    page = (tmp_path / "open-faults.md").read_text(encoding="utf-8")
    assert index.read_text(encoding="utf-8") == once
    assert once.count("(open-faults.md#") == page.count("\n## ") > 5
    assert f"run --transformers 5.5.0 -- '{known.id}'; genai-compat repro results ngram-" in page
