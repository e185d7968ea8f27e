"""The generated file of exact wrong answers, which stands beside a known-issues file."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import msgspec
from msgspec import Struct

from genai_compat.errors import BadInput
from genai_compat.files import read_text
from genai_compat.results.format import WrongAnswer
from genai_compat.results.runs import version_order

COMMAND = "genai-compat record-answers"
SCORE_TOLERANCE = 5e-3
"""Rounding in f32 moves a summed log-probability by up to 2.8e-3."""

_THROUGH, _LAST = " .. ", "last"


@dataclass
class KnownAnswer:
    issues: tuple[str, ...]
    """The entries that it is put down to: several, where no run has told them apart."""
    test: str
    answer: WrongAnswer
    runs: set[str] = field(default_factory=set)
    """The runs that gave it. They only decide when it goes: it is excused in any other run too."""


class _Line(Struct, forbid_unknown_fields=True):
    issues: tuple[str, ...]
    test: str
    answer: WrongAnswer
    runs: list[str]
    """Names, and ranges "A .. B" of the file's list of runs."""


class _File(Struct, forbid_unknown_fields=True):
    about: str
    runs: list[str]
    answers: list[_Line]


def answers_path(issues_path: Path) -> Path:
    return issues_path.with_suffix(".answers.json")


def is_same(one: WrongAnswer, other: WrongAnswer) -> bool:
    def exact_part(answer: WrongAnswer) -> tuple[object, ...]:
        return answer.fault, answer.row, answer.position, answer.output, len(answer.scores)

    return exact_part(one) == exact_part(other) and all(map(_is_close, one.scores, other.scores))


def load_answers(issues_path: Path) -> list[KnownAnswer]:
    path = answers_path(issues_path)
    if not path.exists():
        return []
    try:
        stored = msgspec.json.decode(read_text(path), type=_File)
        return [
            KnownAnswer(line.issues, line.test, line.answer, _expanded(line.runs, stored.runs))
            for line in stored.answers
        ]
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise BadInput(
            f"{path} is damaged: {error}. Restore it, or delete it and run `{COMMAND}`."
        ) from None


def render(answers: Sequence[KnownAnswer]) -> str:
    """JSON with one answer on each line, in a fixed order, so that a diff shows what changed."""
    runs = sorted({run for each in answers for run in each.runs}, key=_run_order)
    lines = [
        _json(_Line(each.issues, each.test, each.answer, _ranges(each.runs, runs)))
        for each in sorted(answers, key=lambda each: (each.issues, each.test, _json(each.answer)))
    ]
    about = _json(f"Written by `{COMMAND}`. Do not edit.")
    return (
        f'{{\n "about": {about},\n "runs": {_listed(map(_json, runs))},\n'
        f' "answers": {_listed(lines)}\n}}\n'
    )


def _is_close(one: float | None, other: float | None) -> bool:
    if one is None or other is None or not (math.isfinite(one) and math.isfinite(other)):
        # A result file holds null for each score that is not finite.
        return not any(score is not None and math.isfinite(score) for score in (one, other))
    return abs(one - other) <= SCORE_TOLERANCE


def _json(value: object) -> str:
    # As ASCII, since a random model's answer may hold any control character.
    return json.dumps(msgspec.json.decode(msgspec.json.encode(value)))


def _listed(lines: Iterable[str]) -> str:
    return "[" + ",".join(f"\n  {line}" for line in lines) + "\n ]"


def _run_order(run: str) -> tuple[object, ...]:
    """Cells on their own runtime come last, so a range that ends with the newest one can grow."""
    cell, _, runtime = run.partition("@")
    transformers = cell.removeprefix("transformers-").partition("-")[0]
    return not runtime, version_order(transformers), cell, version_order(runtime)


def _ranges(chosen: set[str], runs: list[str]) -> list[str]:
    spans = [list(span) for inside, span in groupby(runs, chosen.__contains__) if inside]
    ends = (_LAST if span[-1] == runs[-1] else span[-1] for span in spans)
    return [
        span[0] if span[0] == end else f"{span[0]}{_THROUGH}{end}"
        for span, end in zip(spans, ends, strict=True)
    ]


def _expanded(ranges: list[str], runs: list[str]) -> set[str]:
    found = set()
    for first, _, last in (each.partition(_THROUGH) for each in ranges):
        end = None if last == _LAST else runs.index(last or first) + 1
        found.update(runs[runs.index(first) : end])
    return found
