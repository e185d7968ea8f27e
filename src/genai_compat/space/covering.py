"""The slice of the space that the suite runs. It is the same in every cell."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

from genai_compat.space.case import PIPELINE_OF, Case, is_defined
from genai_compat.space.choices import Choices, Setup, bare_case_of, case_of
from genai_compat.space.fields import (
    ALPHABET,
    REFUSED_TOGETHER,
    Field,
    Oracle,
    generated_fields,
    scheduler_fields,
)

# In a longer row, one option would more often end the answer before another shows.
_ROW = 7
_SHAPE_CHANCES = {
    "temperature": 0.3,
    "top_k": 3,
    "top_p": 0.6,
    "min_p": 0.3,
    "repetition_penalty": 0.6,
    "logprobs": 1,
}


class Example(NamedTuple):
    setup: Setup
    choices: Choices
    case: Case

    def __str__(self) -> str:
        values = ",".join(f"{name}={_label(value)}" for name, value in self.choices.items())
        return f"{self.setup}-{values}"


def pairs(setup: Setup, **fixed: Any) -> list[Example]:
    """Cases in which each usual value of a field meets each usual value of every other."""
    # The backends of one kind have the same rows, and so share their references.
    backend = setup.backend if Case(**setup._asdict(), entry="tokens", options={}).is_fast else ""
    model = next(name for name, kind in PIPELINE_OF.items() if kind == PIPELINE_OF[setup.model])
    rows = _covering(Setup(model, backend.replace("good", "poor") or "default"))
    return [_example(setup, fixed | row) for row in rows]


def values(setup: Setup, **fixed: Any) -> list[Example]:
    """Each usual value and each boundary value, on its own."""
    fields = generated_fields(PIPELINE_OF[setup.model])
    return _each_value(setup, {n: each for n, each in fields.items() if n not in fixed}, fixed)


def values_of(setup: Setup, *names: str, **fixed: Any) -> list[Example]:
    return _each_value(setup, {name: setup.fields[name] for name in names}, fixed)


def usual_values_of(setup: Setup, *names: str, **fixed: Any) -> list[Example]:
    return _each_value(setup, {n: replace(setup.fields[n], edges=()) for n in names}, fixed)


def scheduler_values(setup: Setup, **fixed: Any) -> list[Example]:
    return _each_value(setup, scheduler_fields(), fixed)


def refusals(setup: Setup, **fixed: Any) -> list[Example]:
    """Each invalid value, and each set of options that cannot go together."""
    fields = generated_fields(PIPELINE_OF[setup.model]).items()
    single = [_example(setup, fixed | {name: bad}) for name, each in fields for bad in each.invalid]
    together = (fixed | options for options in REFUSED_TOGETHER)
    return single + [Example(setup, each, bare_case_of(setup, each)) for each in together]


def frequencies(setup: Setup) -> list[Example]:
    """Each pair of the options that shape the chances of a token, and all of them at once."""
    sets = [*combinations(_SHAPE_CHANCES, 2), _SHAPE_CHANCES]
    rows = ({name: _SHAPE_CHANCES[name] for name in names} for names in sets)
    return [_example(setup, {"entry": "draws", "do_sample": True} | row) for row in rows]


def changes_the_answer(example: Example) -> str | None:
    """The option of a one-value example that must change the reference, if there is one."""
    name, value = list(example.choices.items())[-1]
    field = example.setup.fields[name]
    is_usual = field.oracle is Oracle.TRANSFORMERS and value in field.usual[:1]
    # Where all beams are as long, these change nothing. tests/llm/test_beams.py has their controls.
    return (
        name if is_usual and name in example.case.options and not example.case.has_beams else None
    )


def _example(setup: Setup, choices: Choices) -> Example:
    return Example(setup, choices, case_of(setup, choices))


def _each_value(setup: Setup, fields: dict[str, Field], fixed: Choices) -> list[Example]:
    found = (
        _example(setup, fixed | {name: value})
        for name, field in fields.items()
        for value in (*field.usual, *field.edges)
    )
    return [example for example in found if is_defined(example.case)]


@cache
def _covering(setup: Setup) -> list[Choices]:
    """Each row starts from a pair that is left, and takes the values that cover the most.

    A pair counts only under the search that it needs. Sampling would hide what a penalty does.
    """
    fields = generated_fields(PIPELINE_OF[setup.model]).items()
    usual = [(name, value) for name, field in fields for value in field.usual]

    def search_of(*places: int) -> str | None:
        case = case_of(setup, dict(usual[place] for place in places))
        if len({usual[place][0] for place in places}) < len(places) or not is_defined(case):
            return None
        return "sampling" if case.is_sampled else "beams" if case.has_beams else "greedy"

    def additions(row: list[int], search: str) -> Iterator[int]:
        gains = [sum((min(a, b), max(a, b)) in left for b in row) for a in range(len(usual))]
        best_first = sorted(range(len(usual)), key=lambda place: -gains[place])
        return (each for each in best_first if gains[each] and search_of(*row, each) == search)

    needed = {pair: search_of(*pair) for pair in combinations(range(len(usual)), 2)}
    rows = []
    for search in ("greedy", "sampling", "beams"):
        left = {pair for pair in needed if needed[pair] == search}
        while left:
            row = list(min(left))
            while len(row) < _ROW and (place := next(additions(row, search), None)) is not None:
                row.append(place)
            left -= set(combinations(sorted(row), 2))
            rows.append(dict(usual[place] for place in sorted(row)))
    return rows


def _label(value: object) -> str:
    if isinstance(value, dict):
        return _label(list(value.values()))
    if isinstance(value, list | tuple):
        return "+".join(map(_label, value)) or "none"
    if isinstance(value, str) and len(value) > 8 and ALPHABET.startswith(value):
        return f"{len(value)}-characters"
    return re.sub(r"[^\w@:.+-]+", "_", str(value))[:12] or "empty"
