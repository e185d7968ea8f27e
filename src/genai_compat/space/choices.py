"""From a few chosen values to a whole case."""

from typing import Any, NamedTuple

from genai_compat.space.case import PIPELINE_OF, Case, is_offered
from genai_compat.space.fields import (
    GENERATION,
    INPUTS,
    PROMPT,
    SCHEDULER,
    Field,
    generated_fields,
    scheduler_fields,
)

Choices = dict[str, Any]
"""Values of options, of inputs and of the scheduler's fields, by name."""

LENGTH = 12
_FIELDS = {name: generated_fields(name) | scheduler_fields() for name in GENERATION}
_INPUTS: dict[str, Choices] = {
    "llm": {"prompts": (PROMPT,), "entry": "tokens"},
    "vlm": {"prompts": ("What is this?",), "entry": "strings"},
    "whisper": {"speech": ("weather", 3.0), "entry": "strings"},
}
_VISION_SINCE = {"paged": "2025.1", "prompt-lookup": "2026.1"}


class Setup(NamedTuple):
    """What a pipeline is made from, but for the scheduler."""

    model: str
    backend: str

    def __str__(self) -> str:
        return f"{self.model}-{self.backend}"

    @property
    def fields(self) -> dict[str, Field]:
        return _FIELDS[PIPELINE_OF[self.model]]


def case_of(setup: Setup, choices: Choices) -> Case:
    """The choices, with what they need in order to have an effect."""
    for name in list(choices):
        needs = setup.fields[name].needs if name in setup.fields else {}
        is_met = name == "num_return_sequences" and _is_sampled(setup, choices)
        choices = choices if is_met else needs | choices
    case = bare_case_of(setup, choices)
    if not case.is_sampled or case.entry == "draws":
        return case
    # Only so can the answer be checked. `is_defined` says why.
    if case.entry != "tokens":
        return case.but(top_k=choices.get("top_k", 1))
    if case.has("stop_strings") and "include_stop_str_in_output" not in choices:
        return case.but(include_stop_str_in_output=True)
    return case


def bare_case_of(setup: Setup, choices: Choices) -> Case:
    """The choices, with only what every request on that backend needs."""
    pipeline = PIPELINE_OF[setup.model]
    chosen = _INPUTS[pipeline] | _required(setup.backend, choices) | choices
    inputs = {name: chosen.pop(name) for name in INPUTS[pipeline] if name in chosen}
    scheduler = {name: chosen.pop(name) for name in SCHEDULER if name in chosen}
    return Case(**setup._asdict(), scheduler=scheduler, options=chosen, **inputs)


def releases_needed(case: Case) -> dict[str, str]:
    """The GenAI release that brought each part of the case that not all releases have."""
    fields = _FIELDS[case.pipeline]
    chosen = [name for name in (*case.options, *case.scheduler) if name in fields]
    needed = {name: fields[name].since for name in chosen if fields[name].since}
    if case.pipeline == "vlm" and case.backend in _VISION_SINCE:
        needed[f"{case.backend} for VLMs"] = _VISION_SINCE[case.backend]
    if case.pipeline == "whisper" and (case.has_beams or case.is_sampled):
        needed["Whisper's other searches"] = "2025.1"
    return needed


def has_invalid_value(case: Case, name: str) -> bool:
    """Whether the case's option, scheduler field or input of that name is itself to be refused."""
    fields = _FIELDS[case.pipeline]
    value = (case.options | case.scheduler | {"prompts": case.prompts})[name]
    if name == "max_new_tokens" and case.is_echo_alone:
        return False
    if name == "prompts" and case.has("apply_chat_template"):
        return False  # The template gives even an empty prompt some tokens.
    if name == "max_length" and "max_new_tokens" in case.options:
        return False  # It has no say then.
    if name in ("temperature", "top_p", "min_p") and not case.is_sampled:
        return False  # Nor have these.
    return name not in fields or value in fields[name].invalid


def must_be_refused(case: Case) -> bool:
    names = [*case.options, *case.scheduler, *["prompts"] * bool(case.prompts)]
    return not is_offered(case) or any(has_invalid_value(case, name) for name in names)


def _is_sampled(setup: Setup, choices: Choices) -> bool:
    needs = (setup.fields[name].needs for name in choices if name in setup.fields)
    return any(each.get("do_sample") for each in (choices, *needs))


def _required(backend: str, choices: Choices) -> Choices:
    required: Choices = {}
    if "max_length" not in choices:
        required["max_new_tokens"] = 1 if choices.get("entry") == "draws" else LENGTH
    if choices.get("max_new_tokens", 0) < 0:
        # A release that takes this for no limit would otherwise go on for ever.
        required["max_length"] = 150
    if backend == "prompt-lookup":
        required |= {"num_assistant_tokens": 4, "max_ngram_size": 3}
    if backend.endswith("-draft") and "assistant_confidence_threshold" not in choices:
        required["num_assistant_tokens"] = 4
    return required
