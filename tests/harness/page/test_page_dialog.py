"""What a square of the page opens: tests, advice, commands, pictures and links."""

import io
import shlex

import pytest
from browsing import copied, copied_command, square, table
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import expect
from sample_results import AWKWARD, record, result

from genai_compat.report import pictures
from genai_compat.results.format import Difference, Fault, Outcome, Pictures, Stage

WRONG = record(
    "beams",
    "mismatch",
    model="phi3",
    fault=Fault.RUNTIME,
    message=AWKWARD,
    difference=Difference(position=3, prefix="It is", expected=" Paris", actual="<i>", margin=0.25),
)
MODELS = ("gemma", "llama", "phi3")
THREE = [record("beams", "mismatch", model=model, fault=Fault.RUNTIME) for model in MODELS]
PIXEL = """image => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    return image.decode().then(() => {
        canvas.drawImage(image, 0, 0);
        return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
    });
}"""


def png(colour, side=8):
    file = io.BytesIO()
    Image.new("RGB", (side, side), colour).save(file, "PNG")
    return file.getvalue()


def with_pictures(test, *pngs, caption=""):
    named = dict(zip(("expected", "actual", "difference"), pngs, strict=True))
    return replace(test, pictures=Pictures(**named, caption=caption))


def test_a_click_opens_the_difference_the_versions_and_what_to_do(report):
    page = report(result("5.5.0", record(), WRONG))
    square(page, "phi3, 5.5.0: fails").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("mark")).to_have_text([" Paris", "<i>"])
    for text in ("0.25", "transformers==5.5.0", "report that to OpenVINO GenAI"):
        expect(dialog).to_contain_text(text, use_inner_text=True)


def test_a_cause_opens_each_of_its_tests_in_each_cell(report):
    other = record("sampling", "mismatch")
    page = report(result("4.57.6", *THREE, other), result("5.5.0", THREE[2], record()))
    square(page, "4 tests: mismatch in runtime").click()
    lines = [f"mismatch in runtime {test.id} transformers-4.57.6" for test in THREE]
    last = lines[2].replace("4.57.6", "5.5.0")
    expect(page.locator("#tests summary")).to_have_text([*lines, last])
    together = shlex.split(copied_command(page, "Rerun the 3"))
    assert together[3:] == ["4.57.6", "--", *(test.id for test in THREE)]
    page.get_by_text(last).click()
    expect(page.locator("#tests > :last-child")).to_contain_text(f"5.5.0 -- '{THREE[2].id}'")


def test_a_known_issue_gives_its_remedy_and_does_not_blame_the_runtime(report):
    known = replace(
        WRONG,
        outcome=Outcome.KNOWN,
        observed=Outcome.MISMATCH,
        message="Row 0 differs\n  fault:     runtime",
        known_issue="early",
        reason="transformers starts early.",
        remedy="Use 4.48.",
    )
    page = report(result("4.46.3", record(), known))
    expect(table(page, "Known issues").get_by_role("cell", name="Use 4.48.")).to_be_visible()
    square(page, "1 test: known mismatch").click()
    expect(page.get_by_role("dialog")).to_contain_text("What to doUse 4.48.")
    expect(page.get_by_role("dialog")).to_contain_text("Row 0 differs")
    assert "runtime" not in page.locator("body").inner_text()


def test_the_keyboard_reaches_a_command_and_copies_it(report):
    awkward = record("it's $(here)\nrm", "crash")
    page = report(result("5.5.0", awkward))
    square(page, "1 test: crash").click()
    page.locator("#tests summary").focus()
    page.keyboard.press("Tab")
    selected = page.evaluate("getSelection().toString()")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == selected
    assert shlex.split(selected)[3:] == ["5.5.0", "--", awkward.id.replace("\n", r"\n")]


def test_a_failed_installation_is_rerun_as_a_whole(report):
    failed = replace(record(outcome="error", stage=Stage.INSTALL), id="install")
    page = report(result("5.5.0", failed))
    square(page, "transformers-5.5.0, All").click()
    expect(page.get_by_role("dialog")).to_contain_text("Check the network")
    expect(page.locator("code")).to_have_text(["genai-compat run --transformers 5.5.0"])


def test_text_from_a_result_stays_text(report):
    odd = replace(with_pictures(WRONG, b"", b"", b"", caption=AWKWARD), model="<u>'\"&#=")
    page = report(result("5.5.0", odd))
    table(page).get_by_role("button").click()
    assert page.get_by_role("dialog").text_content().count(AWKWARD) == 2
    expect(page.locator("img, u, i")).to_have_count(0)


def test_a_long_list_of_tests_comes_in_pages_with_the_worst_first(report):
    page = report(result("5.5.0", *(record(f"n{number}") for number in range(150)), WRONG))
    square(page, "transformers-5.5.0, All").click()
    entries = page.locator("#tests summary")
    expect(entries).to_have_count(100)
    expect(entries.first).to_contain_text(WRONG.id)
    page.get_by_role("button", name="Show more").click()
    expect(entries).to_have_count(151)
    page.get_by_label("Filter tests").fill("n149")
    expect(entries).to_have_count(1)


def test_a_picture_that_differs_is_shown_three_ways(report):
    wrong = with_pictures(WRONG, png("red"), png("blue"), png("white"), caption="Picture 2")
    page = report(result("5.5.0", wrong))
    square(page, "1 test:").click()
    names = ("Expected", "Actual", "Difference")
    shown = [page.get_by_role("img", name=name).evaluate(PIXEL) for name in names]
    assert shown == [[255, 0, 0], [0, 0, 255], [255, 255, 255]]
    expect(page.get_by_text("Picture 2")).to_be_visible()


def test_what_is_no_small_png_is_not_shown(report):
    drawing = b"<svg xmlns='http://www.w3.org/2000/svg'><text>a</text></svg>"
    page = report(result("5.5.0", with_pictures(WRONG, drawing, png("red")[:45], png("red", 129))))
    square(page, "1 test:").click()
    expect(page.get_by_text("Not a valid picture")).to_have_count(3)
    expect(page.locator("img, svg")).to_have_count(0)


def test_where_room_is_short_each_cause_keeps_its_first_pictures(report, monkeypatch):
    tests = [*THREE[:2], record("sampling", "mismatch")]
    tests = [with_pictures(test, *[png((n, 0, 0))] * 3) for n, test in enumerate(tests)]
    monkeypatch.setattr(pictures, "MOST_BYTES", len(pictures.addresses(tests[:1])[png(0)]) + 1)
    page = report(result("5.5.0", *tests))
    square(page, "llama, 5.5.0").click()
    page.get_by_text(tests[2].id).first.click()
    expect(page.get_by_text("Left out to keep this page small")).to_have_count(3)
    expect(page.get_by_role("img")).to_have_count(3)


@pytest.mark.parametrize("name", ["3 tests:", "transformers-5.5.0, llm", "phi3, 5.5.0"])
def test_a_square_has_a_link_and_back_closes_it(report, name):
    page = report(result("5.5.0", *THREE))
    square(page, name).click()
    dialog = page.get_by_role("dialog")
    seen = dialog.inner_text()
    link = copied(page.get_by_role("button", name="Copy link"))
    page.go_back()
    expect(dialog).to_be_hidden()
    # The link still holds in a later report, whose rows and columns have moved.
    later = report(result("4.57.6", record(model="bert")))
    later.goto(link)
    later.reload()
    assert later.get_by_role("dialog").inner_text() == seen


def test_one_test_has_a_link(report):
    page = report(result("4.57.6", *THREE), result("5.5.0", *THREE))
    square(page, "6 tests").click()
    page.locator("#tests summary").last.click()
    page.locator("#tests > :last-child").get_by_role("link").click()
    page.reload()
    expect(page.locator("#tests [open] summary")).to_contain_text("[phi3] transformers-5.5.0")
    page.keyboard.press("Escape")
    expect(page).to_have_url(page.url.partition("#")[0] + "#")


def test_a_link_to_what_the_report_lacks_says_so(report):
    page = report(result("5.5.0", record()))
    page.goto(f"{page.url}#cause=gone&state=gone&section=gone")
    expect(page.get_by_text("does not have the run or the cause")).to_be_visible()
    expect(table(page)).to_be_visible()
