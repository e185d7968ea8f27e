"""Text from a result file stays text in each format, and each format keeps within its limits."""

import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console
from sample_results import AWKWARD, record, result, saved

from genai_compat.report import annotations, html, markdown, terminal
from genai_compat.report.document import Document, Layout, Table, printable
from genai_compat.report.overview import overview

RENDERERS = {
    "terminal": lambda runs: terminal.render(overview(runs), Console(file=io.StringIO(), width=80)),
    "markdown": lambda runs: markdown.render(overview(runs)),
    "html": lambda runs: html.render(overview(runs), runs),
    "annotations": annotations.render,
}


def failing(tmp_path, *messages):
    tests = [record(f"t{n}", "error", message=message) for n, message in enumerate(messages)]
    return saved(tmp_path, result("5.5.0", *tests))


@given(st.text("a_*`|\\<>&#[]()!~:@.w/$ \n"))
@example(AWKWARD)
def test_markdown_shows_any_text_as_it_is(text):
    document = Document("Title", "Headline", [Table("Table", "", ["a", "b"], [[text, "end"]])])
    tokens = MarkdownIt("js-default", {"html": True}).parse(markdown.render(document))
    entry, last = [token for token in tokens if token.type == "inline"][-2:]
    assert last.content == "end"
    assert {child.type for child in entry.children} <= {"text", "code_inline"}
    assert "".join(child.content for child in entry.children).strip() == printable(text).strip()


@pytest.mark.parametrize("text", ["@team", "#12", ":smile:", "www.a.test", "http://a.test", "$x$"])
def test_markdown_gives_github_nothing_to_link_or_notify(text):
    assert f"`{text}`" in markdown.render(Document("T", "H", [Table("T", "", ["a"], [[text]])]))


def test_markdown_fits_its_limit_and_says_what_it_left_out():
    grid = Table("Grid", "", ["a"], [["é" * 50]] * 1000, Layout.GRID)
    text = markdown.render(Document("T", "H", [grid]), most_bytes=10_000)
    assert len(text.encode()) < 10_100
    assert f"Not shown: {1000 - text.count('é' * 50)} more rows." in text


def test_markdown_gives_a_long_table_the_room_that_short_ones_leave():
    short = [Table("Short", "", ["a"], [["b"]])] * 9
    long = Table("Long", "", ["a"], [["c" * 95]] * 250)
    assert "Not shown" not in markdown.render(Document("T", "H", [*short, long]), 26_000)
    assert len(markdown.render(Document("T", "H", [long, *short, long]), 26_000)) < 26_300


def test_the_terminal_gets_no_markup_escape_or_command(tmp_path):
    text = RENDERERS["terminal"](failing(tmp_path, "[red]e[/red] \x1b[2J\u202e\n" + "::a " * 30))
    assert "[red]e[/red]" in text
    assert not {"\x1b", "\u202e"} & set(text)
    assert not any(line.strip().startswith("::") for line in text.splitlines())


def test_a_grid_wider_than_the_terminal_continues_below(tmp_path):
    runs = saved(tmp_path, *(result(f"4.{minor}.0", record()) for minor in range(10, 70)))
    lines = RENDERERS["terminal"](runs).splitlines()
    grid = [line for line in lines if line.startswith("│ llama  ✓")]
    assert sum(line.count("✓") for line in grid) == 60
    assert max(map(len, grid)) <= 80
    heading = lines[lines.index(grid[0]) - 1]
    assert heading.split()[-len(grid[0].split()[2:]) :][:2] == ["4.10.0", "4.11.0"]


def test_a_cause_is_one_annotation(tmp_path):
    [line] = annotations.render(failing(tmp_path, AWKWARD, AWKWARD)).splitlines()
    assert line.startswith("::error title=2 failing tests::error: </script>")
    assert "5%250A" in line


def test_the_last_annotation_counts_those_that_actions_would_drop(tmp_path):
    lines = annotations.render(failing(tmp_path, *"abcdefghijklm")).splitlines()
    assert (len(lines), lines[-1]) == (10, "::error title=More causes::The report has 4 more.")


@pytest.mark.parametrize("name", RENDERERS)
@pytest.mark.parametrize("lead", [0, 160])
def test_credentials_reach_no_report(tmp_path, name, lead):
    message = "x" * lead + f" https://me:{'hunter2' * 9}@index.test"
    assert "hunter" not in RENDERERS[name](failing(tmp_path, message))
