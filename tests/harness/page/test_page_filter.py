"""The page's filters."""

import pytest
from browsing import table
from playwright.sync_api import expect
from sample_results import record, result

from genai_compat.results.format import Stage

MODELS = ["gemma", "gemma3", "gemma3-text", "llama", "phi3", "qwen2", "qwen2-5-vl", "qwen3"]
VERSIONS = ["5.1.0", "5.3.0", "5.5.0", "5.15.1"]


def cell(version):
    """Every model fails a test, but for Qwen 3 in 5.3.0."""
    models = [model for model in MODELS if (model, version) != ("qwen3", "5.3.0")]
    long = "No luck. " * 50 + "\n\nAt the very end."
    return result(
        version,
        *(record("beams", "error", model=model, message=long) for model in models),
        *(record(model=model) for model in MODELS),
        record("fetch", "error", model="phi3", stage=Stage.DOWNLOAD, message="Offline"),
        record("seed", "known", known_issue="seeds", remedy="Export with 5.15.1.")
        if version == "5.1.0"
        else record("seed"),
    )


@pytest.fixture
def page(report):
    return report(*map(cell, VERSIONS))


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.wait_for_function(
        "q => new URLSearchParams(location.hash.slice(1)).get('filter') == q", arg=query
    )


def test_words_pick_rows_and_columns_as_people_type_them(page):
    for query, models, versions in [
        ("LLAMA", ["llama"], VERSIONS),
        ("Gemma 3", ["gemma3", "gemma3-text"], VERSIONS),
        ("gemma3_text", ["gemma3-text"], VERSIONS),
        ("Qwen2.5-VL v5.3", ["qwen2-5-vl"], ["5.3.0"]),
        ("qwen 5.5.0", ["qwen2", "qwen2-5-vl", "qwen3"], ["5.5.0"]),
        ("transformers 5.1", MODELS, ["5.1.0"]),
        ("offline", ["phi3"], VERSIONS),
    ]:
        search(page, query)
        expect(table(page).get_by_role("rowheader")).to_have_text(models)
        expect(table(page).get_by_role("columnheader")).to_have_text(["Model", *versions])
    search(page, "no such thing (")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_the_filter_finds_what_a_line_leaves_out(page):
    line = table(page, "Failures").inner_text()
    for query in ("qwen3", "5.3.0", "very end"):
        assert query not in line
        search(page, query)
        expect(table(page, "Failures")).to_be_visible()
    search(page, "5.3.0")
    expect(table(page, "Could not test")).to_contain_text("5.1.0 – 5.15.1")
    expect(table(page, "Supported ranges")).to_be_visible()


def test_all_words_must_hold_of_one_test_in_one_cell(page):
    search(page, "qwen3 5.3.0")
    expect(table(page, "Failures")).to_be_hidden()
    search(page, "seeds 5.15.1")
    expect(table(page, "Known issues")).to_be_hidden()
    search(page, "seeds 5.1.0")
    expect(table(page, "Known issues")).to_be_visible()


def test_a_filtered_view_and_a_section_have_a_link(page):
    page.get_by_label("State").select_option("agrees")
    search(page, "qwen")
    page.get_by_role("link", name="Architectures × cells (8)").click()
    page.reload()
    expect(table(page).get_by_role("rowheader")).to_have_text(["qwen3"])
    expect(table(page).get_by_role("columnheader")).to_have_text(["Model", "5.3.0"])
    page.set_viewport_size({"width": 1280, "height": 300})
    page.goto(f"{page.url.partition('#')[0]}#section=known-issues")
    expect(table(page, "Known issues")).to_be_in_viewport()
