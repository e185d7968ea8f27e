"""The page's verdict and tables: on a desktop, on a phone, and by keyboard."""

import pytest
from browsing import DESKTOP, PHONE, square, table
from msgspec.structs import replace
from playwright.sync_api import expect
from sample_results import record, result

from genai_compat.results.format import Selection

SCREENS = pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
QUICK = Selection(quick=True)
IS_UNCOVERED = """node => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def matrix():
    """35 cells of 40 models, with one failure in the last."""
    tests = [record(model=f"an-architecture-with-a-long-name-of-its-own-{n}") for n in range(40)]
    cells = [result(f"5.{minor}.0", *tests) for minor in range(34)]
    return [*cells, result("5.34.0", *tests, record("beams", "crash", message="It died."))]


@SCREENS
def test_the_first_screen_shows_the_failure(report, viewport):
    page = report(*matrix(), viewport=viewport)
    for text in ("crash: It died.", "Rerun it", "5.34.0"):
        expect(table(page, "Failures").get_by_text(text)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]


def test_each_verdict_has_its_own_colour_and_symbol(report):
    looks = {}
    for run in (
        result("5.1.0", record(), selection=QUICK),
        result("5.2.0", record()),
        result("5.3.0", record(), complete=False),
        result("5.4.0", record(outcome="crash")),
    ):
        headline = report(run).locator("#headline")
        colour = headline.evaluate("node => getComputedStyle(node).backgroundColor")
        looks[colour] = headline.inner_text().partition(":")[0]
    assert list(looks.values()) == [
        "◐ As expected",
        "✓ As expected",
        "? Could not test everything",
        "✗ Incompatible",
    ]


def test_a_failure_in_a_later_partial_run_shows_in_its_models_row(report):
    later = [record("beams", "crash", model=model) for model in ("llama", "phi3")]
    page = report(result("5.5.0", record()), result("5.5.0", *later, selection=QUICK))
    expect(table(page).get_by_role("button")).to_have_text(["✗", "✗"])
    square(page, "phi3, 5.5.0: fails").click()
    expect(page.locator("#tests summary")).to_have_text([f"crash {later[1].id}"])


def test_own_tests_have_a_place_in_each_grid(report):
    own = replace(record(outcome="crash"), id="test_own.py::test_it", suite="", model="", own=True)
    page = report(result("5.5.0", record(), own), result("5.5.0", own, runtime="2026.3.0.0"))
    for name in ("5.5.0, own tests: fails", "own tests, 2026.3.0.0: fails", "(no model), 5.5.0"):
        square(page, name).click()
        expect(page.locator("#tests summary")).to_have_text([f"crash {own.id}"])
        page.keyboard.press("Escape")


@SCREENS
def test_headings_stay_in_view_and_cover_no_focused_square(report, viewport):
    page = report(*matrix(), viewport=viewport)
    grid, focused = table(page), page.locator(":focus")
    grid.get_by_role("button").first.focus()
    for keys in (["End", *["ArrowDown"] * 40], ["ArrowLeft"] * 9 + ["ArrowUp"] * 30):
        for key in keys:
            page.keyboard.press(key)
        assert focused.evaluate(IS_UNCOVERED)
        model, version = focused.get_attribute("aria-label").partition(":")[0].split(", ")
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        for role, name in [("rowheader", model), ("columnheader", version)]:
            assert grid.get_by_role(role, name=name, exact=True).evaluate(IS_UNCOVERED)
    grid.locator("..").evaluate("box => scrollBy(0, box.getBoundingClientRect().top + 200)")
    expect(grid.get_by_role("columnheader", name=version)).to_be_in_viewport(ratio=0.9)


def test_the_arrows_cross_blank_pairs(report):
    page = report(
        result("4.57.6", record(), runtime="2025.4.0.0"),
        result("5.5.0", record(), runtime="2026.4.0.0"),
    )
    squares = table(page, "Exporters × runtimes").get_by_role("button")
    squares.first.focus()
    for key, number in [("Down", 1), ("Down", 2), ("Down", 3), ("Down", 3), ("Up", 2), ("Up", 1)]:
        page.keyboard.press(f"Arrow{key}")
        expect(squares.nth(number)).to_be_focused()


def test_the_keyboard_opens_and_leaves_a_square_that_has_a_name(report):
    page = report(result("5.5.0", record(), record("beams", "crash", message="It died.")))
    focused = page.locator(":focus")
    page.get_by_label("State").focus()
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    expect(focused).to_have_accessible_name("1 test: crash: It died.")
    for key in ("Tab", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_have_accessible_name("transformers-5.5.0: llm")
    page.keyboard.press("Escape")
    expect(focused).to_have_accessible_name("transformers-5.5.0, llm: fails, 1 of 2 tests agree")
