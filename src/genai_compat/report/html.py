"""A document as one page that needs no other file and no network."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files

import jinja2

from genai_compat.errors import ExitStatus
from genai_compat.redaction import redact_all
from genai_compat.report.document import Document, printable
from genai_compat.report.overview import overall_status
from genai_compat.report.page_data import Numbering, page_data
from genai_compat.report.squares import Square, State
from genai_compat.results.runs import Run

_MOST_ROWS = 2000
# They are joined into one script, in which each may use what those before it define.
_SCRIPTS = ("results.js", "search.js", "dialog.js", "tables.js", "view.js")
_VERDICT_STATES = {
    ExitStatus.OK: State.AGREES,
    ExitStatus.INCOMPATIBLE: State.FAILING,
    ExitStatus.COULD_NOT_TEST: State.UNTESTED,
}


def render(document: Document, runs: Sequence[Run]) -> str:
    style, script = _asset("style.css"), "\n".join(map(_asset, _SCRIPTS))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"printable": printable, "redacted": redact_all, "slug": _slug}
    environment.tests["square"] = lambda entry: isinstance(entry, Square)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(_asset("page.html")).render(
        document=document,
        verdict=_verdict(runs),
        most_rows=_MOST_ROWS,
        run_numbers={run: number for number, run in enumerate(runs)},
        selectors=Numbering(),
        data=page_data(runs),
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
            f"script-src {_hash(script)}"
        ),
    )


def _verdict(runs: Sequence[Run]) -> State:
    """Partial runs alone do not make the page green."""
    state = _VERDICT_STATES[overall_status(runs)]
    is_partial = state is State.AGREES and not any(run.result.is_full for run in runs)
    return State.PARTIAL if is_partial else state


def _slug(title: str) -> str:
    return re.sub("[^a-z]+", "-", title.lower())


def _asset(name: str) -> str:
    return (files("genai_compat.report") / "page" / name).read_text(encoding="utf-8")


def _hash(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
