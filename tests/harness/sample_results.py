"""Small results for the tests of `report` and `diff`, saved as the plugin saves them."""

from genai_compat.results.format import FORMAT, Outcome, Record, Result
from genai_compat.results.runs import read_runs
from genai_compat.results.storage import save

# Markup, an escape sequence and commands for a CI log: all of it must stay text.
AWKWARD = (
    "</script><img src=x> <b>b</b> | \\| `c` **d** [red]e[/red] [f](g) @h &amp; 5%0A"
    " \x1b[2J\u202e\r\n::warning::i"
)


def record(name="greedy", outcome="pass", *, model="llama", suite="llm", **fields):
    fields.setdefault("compared", outcome in ("pass", "tie", "mismatch"))
    fields.setdefault("examined", fields["compared"])
    test_id = f"tests/{suite}/test_a.py::test_{name}[{model}]"
    return Record(id=test_id, outcome=Outcome(outcome), suite=suite, model=model, **fields)


def result(version, *tests, packages=(), **fields):
    fields.setdefault("complete", True)
    fields.setdefault("runtime_packages", {"openvino-genai": fields.get("runtime") or "2026.4.1.0"})
    return Result(
        format=FORMAT,
        cell=f"transformers-{version}",
        packages={"transformers": version, **dict(packages)},
        rerun=f"genai-compat run --transformers {version}",
        tests=list(tests),
        **fields,
    )


def saved(folder, *results):
    for each in results:
        save(each, folder)
    return read_runs(folder)
