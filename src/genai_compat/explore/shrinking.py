"""Making a failing case as small as it can be while it still fails alike."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from genai_compat.pipelines.searching import C, Space
from genai_compat.space.case import Case
from genai_compat.space.choices import Setup, bare_case_of

_PLAIN_MODELS = {"llm": "llama", "vlm": "llava"}
_ASSISTANCE = ("num_assistant_tokens", "max_ngram_size", "assistant_confidence_threshold")
_INPUTS = ("prompts", "picture", "speech", "entry", "keywords")


def shrink(space: Space[C], case: C, still_fails: Callable[[C], bool]) -> C:
    """Ends with a case none of whose simpler forms fails."""
    place = misses = 0
    # Going on from the last success spares trying again what the case was just seen to need.
    while misses < len(forms := list(_simpler(space, case))):
        simpler = forms[place % len(forms)]
        is_refused = space.must_be_refused(case) and space.must_be_refused(simpler)
        if (is_refused or space.is_defined(simpler)) and still_fails(simpler):
            case, misses = simpler, 0
        else:
            place, misses = place + 1, misses + 1
    return case


def _simpler(space: Space[C], case: C) -> Iterator[C]:
    half = len(case.before) // 2
    if half:
        yield replace(case, before=case.before[half:])
        yield replace(case, before=case.before[:half])
    for place in range(len(case.before)):
        yield replace(case, before=case.before[:place] + case.before[place + 1 :])
    yield from space.features(case).values()
    yield from space.further_steps(case)


def features(case: Case) -> dict[str, Case]:
    """What sets the case apart from a plain request, each with the case that lacks it."""
    plain = bare_case_of(Setup(case.model, case.backend), {})
    found = {
        name: _without(case, name, plain)
        for name, value in case.options.items()
        if plain.options.get(name) != value
    }
    for name in _INPUTS:
        if getattr(case, name) != getattr(plain, name):
            found[name] = replace(case, **{name: getattr(plain, name)})
    for name in case.scheduler:
        rest = {other: value for other, value in case.scheduler.items() if other != name}
        found[name] = replace(case, scheduler=rest)
    if case.backend not in ("paged", "default"):
        found[case.backend] = replace(case.without(*_ASSISTANCE), backend="paged")
    if case.model != _PLAIN_MODELS.get(case.pipeline, case.model):
        found[case.model] = replace(case, model=_PLAIN_MODELS[case.pipeline])
    return found


def _without(case: Case, name: str, plain: Case) -> Case:
    """What a plain request needs takes the option's place."""
    simpler = case.without(name)
    needed = plain.without("max_new_tokens") if "max_length" in simpler.options else plain
    return replace(simpler, options=needed.options | simpler.options)


def further_steps(case: Case) -> Iterator[Case]:
    # These options cannot go one at a time.
    for names in (("do_sample", "top_k"), ("num_beams", "num_return_sequences")):
        if case.options.keys() >= set(names):
            yield case.without(*names)
    for name, value in case.options.items():
        if isinstance(value, list) and len(value) > 1:
            yield from (case.but(**{name: fewer}) for fewer in _but_one(value))
    if len(case.prompts) > 1:
        yield from (replace(case, prompts=tuple(rest)) for rest in _but_one(list(case.prompts)))


def _but_one(values: list[str]) -> Iterator[list[str]]:
    return (values[:place] + values[place + 1 :] for place in range(len(values)))
