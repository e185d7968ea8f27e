"""The HTML report in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright
from programs import program
from sample_results import AWKWARD, record, result, saved

from genai_compat.report import html
from genai_compat.report.overview import overview
from genai_compat.results.format import Difference, Fault

WRONG = record(
    "beams",
    "mismatch",
    model="phi3",
    fault=Fault.RUNTIME,
    message=AWKWARD,
    difference=Difference(position=3, prefix="It is", expected=" Paris", actual="<i>", margin=0.25),
)


@pytest.fixture(scope="module")
def browser():
    executable = program("chromium", "google-chrome", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser, tmp_path):
    many = [record(f"n{number}") for number in range(150)]
    runs = saved(
        tmp_path,
        result("4.57.6", *many, record("beams", model="phi3")),
        result("5.5.0", *many, WRONG, record(model="<u>'\"")),
    )
    file = tmp_path / "report.html"
    file.write_text(html.render(overview(runs), runs), encoding="utf-8")
    page = browser.new_page(offline=True)
    trouble, requests = [], []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert (trouble, requests) == ([], [file.as_uri()])


def grid(page, name="Architectures × cells"):
    return page.get_by_role("table", name=name)


def test_a_click_opens_the_difference_the_versions_and_the_rerun_command(page):
    grid(page).get_by_title("fails").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("mark")).to_have_text([" Paris", "<i>"])
    for text in ("0.25", "transformers==5.5.0", f"run --transformers 5.5.0 -- '{WRONG.id}'"):
        expect(dialog).to_contain_text(text, use_inner_text=True)


def test_text_from_a_result_stays_text(page):
    grid(page, "Failures").get_by_role("button").click()
    assert AWKWARD in page.get_by_role("dialog").text_content()
    expect(page.locator("img, u, i")).to_have_count(0)


def test_the_keyboard_reaches_opens_and_leaves_a_square(page):
    page.get_by_label("State").focus()
    for key in ("Tab", "ArrowUp", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(
        "transformers-5.5.0: llm"
    )
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_text("✗ 151/152")
    page.keyboard.press("Tab")
    expect(grid(page, "Failures").get_by_role("button")).to_be_focused()


def test_filters_pick_rows_columns_and_states(page):
    page.get_by_label("State").select_option("fails")
    expect(grid(page).get_by_role("rowheader")).to_have_text(["phi3"])
    page.get_by_label("State").select_option("any")
    search = page.get_by_role("searchbox")
    search.fill("LLAMA")
    expect(grid(page).get_by_role("rowheader")).to_have_text(["llama"])
    search.fill("4.57")
    expect(grid(page).get_by_role("columnheader")).to_have_text(["Model", "4.57.6"])
    search.fill("no such thing")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_a_long_list_of_tests_comes_in_pages_with_the_worst_first(page):
    grid(page, "Cells × suites").get_by_title("fails").first.click()
    entries = page.locator("#tests summary")
    expect(entries).to_have_count(100)
    expect(entries.first).to_contain_text(WRONG.id)
    page.get_by_role("button", name="Show more").click()
    expect(entries).to_have_count(152)
    page.get_by_label("Filter tests").fill("n149")
    expect(entries).to_have_count(1)
