"""Which two answers a failed comparison set against each other."""

import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from genai_compat import compare
from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.outputs import Output, Row
from genai_compat.repro.steps import RecordedCall

Keys = tuple[int | str, ...]
_DEEPEST = 3


@dataclass(frozen=True)
class Side:
    """The part of a step's answer that these keys lead to."""

    step: RecordedCall
    keys: Keys

    @property
    def value(self) -> Any:
        value = self.step.answer
        for key in self.keys:
            value = value[key]
        return value


@dataclass(frozen=True)
class Comparison:
    expected: Side
    actual: Side
    tolerance: float | None = None
    field: str = ""
    """The field of the rows that differs, where rows were compared."""


def comparison_of(error: BaseException, steps: Sequence[RecordedCall]) -> Comparison | None:
    """None where the test compared values that it had derived from the answers."""
    if not isinstance(error, Mismatch):
        return None
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    ours = (each for each in frames if each.f_globals["__name__"].startswith(compare.__name__))
    # The outermost only. One that allows for drift, say, has a verdict that no script repeats.
    frame = next(ours, None)
    name, given = (frame.f_code.co_name, frame.f_locals) if frame else ("", {})
    if name in ("assert_same_tokens", "assert_same_text", "assert_same_segments"):
        return _of_rows(error, given["reference"], given["output"], steps)
    if name in ("assert_equal", "assert_close"):
        return _of_values(given["expected"], given["actual"], given.get("tolerance"), steps)
    if name == "assert_same_pictures":
        return _of_values(given["reference"].pixels, given["actual"], given["tolerance"], steps)
    return None


def _of_rows(
    error: Mismatch, reference: list[Row], output: Output, steps: Sequence[RecordedCall]
) -> Comparison | None:
    actual = _last_with(output.rows, [step for step in steps if step.is_genai])
    others = sorted((step for step in steps if step is not actual), key=lambda s: not s.is_genai)
    expected = _last_with(reference, others)
    if not (expected and actual and error.field) or len(reference) != len(output.rows):
        return None
    index, tolerance = error.answer.row, None
    if error.field == "score":
        row = reference[index]
        tolerance = float(f"{output.score_margin(row) * len(row.tokens) + row.score_rounding:.3g}")
    keys = index, error.field
    return Comparison(Side(expected, keys), Side(actual, keys), tolerance, error.field)


def _last_with(rows: list[Row], steps: Sequence[RecordedCall]) -> RecordedCall | None:
    def gave_them(answer: Any) -> bool:
        if not isinstance(answer, list) or len(answer) != len(rows):
            return False
        return all(
            isinstance(data, dict)
            and (data.get("text"), data.get("tokens", [])) == (row.text, row.tokens)
            and (row.score is None or repr(row.score) == repr(data.get("score")))
            and len(data.get("segments", ())) == len(row.segments)
            for data, row in zip(answer, rows, strict=True)
        )

    return next((step for step in reversed(steps) if gave_them(step.answer)), None)


def _of_values(
    expected: object, actual: object, tolerance: float | None, steps: Sequence[RecordedCall]
) -> Comparison | None:
    sides = [Side(step, keys) for step in reversed(steps) for keys in _parts(step.answer, ())]
    left = _source(expected, sorted(sides, key=lambda side: side.step.is_genai))
    right = _source(actual, sorted(sides, key=lambda side: not side.step.is_genai))
    return Comparison(left, right, tolerance) if left and right else None


def _parts(value: object, keys: Keys) -> Iterator[Keys]:
    yield keys
    if isinstance(value, list | dict) and len(keys) < _DEEPEST:
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(part, (*keys, key))


def _source(value: object, sides: Sequence[Side]) -> Side | None:
    """The very object, since an equal one may be equal by chance. Arrays are always copied."""

    def is_it(part: object) -> bool:
        if isinstance(part, np.ndarray):
            return part is value or (isinstance(value, list) and part.tolist() == value)
        return part is value and isinstance(part, list | str | float) and part != ""

    return next((side for side in sides if is_it(side.value)), None)
