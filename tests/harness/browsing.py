"""The HTML report in a real browser."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright
from programs import program

DESKTOP = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 740}


@contextmanager
def chromium():
    executable = program("chromium", "google-chrome", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@contextmanager
def opened(browser, file, viewport=DESKTOP):
    """The page, which must log no error and load no other file."""
    clipboard = ["clipboard-read", "clipboard-write"]
    page = browser.new_page(offline=True, viewport=viewport, permissions=clipboard)
    trouble, requests = [], set()
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert (trouble, requests) == ([], {file.as_uri()})


def table(page, name="Architectures × cells"):
    return page.get_by_role("table", name=name)


def square(page, name):
    return page.get_by_role("table").get_by_role("button", name=name)


def copied(button):
    button.click()
    expect(button.page.locator(":focus")).to_have_text("Copied")
    return button.page.evaluate("navigator.clipboard.readText()")


def copied_command(within, name):
    return copied(within.get_by_role("group", name=name).first.get_by_role("button"))
