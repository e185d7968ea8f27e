from contextlib import ExitStack

import pytest
from browsing import DESKTOP, chromium, opened
from sample_results import saved

from genai_compat.report import html
from genai_compat.report.overview import overview


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def report(browser, tmp_path):
    """A function that opens the page of some results."""

    def open_page(*results, viewport=DESKTOP):
        runs, file = saved(tmp_path, *results), tmp_path / "report.html"
        file.write_text(html.render(overview(runs), runs), encoding="utf-8")
        return pages.enter_context(opened(browser, file, viewport))

    with ExitStack() as pages:
        yield open_page
