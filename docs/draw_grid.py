"""Writes grid.png: the top of the HTML report of some results, as Chromium shows it.

Usage: python docs/draw_grid.py RESULTS
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from genai_compat.report import html
from genai_compat.report.overview import overview
from genai_compat.results.runs import read_runs, require_some

if __name__ == "__main__":
    source = Path(sys.argv[1])
    runs = require_some(read_runs(source), source)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 720})
        page.set_content(html.render(overview(runs), runs))
        page.screenshot(path=Path(__file__).with_name("grid.png"))
