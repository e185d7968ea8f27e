"""The symptoms, variants and examples that known faults of several subjects share."""

from collections.abc import Callable

from msgspec.structs import replace

from genai_compat.space.case import Case
from genai_compat.space.choices import Setup, case_of

ANSWER = "^mismatch of (tokens|text|score|frequencies)"
GRAMMAR_HAS_ENDED = "^error at generate(?s:.*)GrammarMatcher has terminated"


def imitated(**options: object) -> Callable[[Case], list[Case]]:
    return lambda case: [case.imitating(**options)]


def ignored(*names: str) -> Callable[[Case], list[Case]]:
    return imitated(**dict.fromkeys(names))


def removed(*names: str) -> Callable[[Case], list[Case]]:
    return lambda case: [case.without(*names)]


def unscheduled(case: Case) -> list[Case]:
    return [replace(case, scheduler={})]


def example(backend: str, model: str = "llama", **choices: object) -> Case:
    return case_of(Setup(model, backend), choices)


def proposals(case: Case) -> int:
    """How many tokens a fast path may add in one step, besides the model's own."""
    return int(case.options.get("num_assistant_tokens", 40)) if case.is_fast else 0


def rescheduled(**fields: object) -> Callable[[Case], list[Case]]:
    return lambda case: [replace(case, scheduler=case.scheduler | fields)]
