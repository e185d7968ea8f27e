"""Which known issues hit a model, and which could explain its failure."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from genai_compat.known.answers import KnownAnswer, load_answers
from genai_compat.known.issues import BUNDLED, KnownIssue, applicable, load
from genai_compat.known.judging import fails_alike
from genai_compat.known.patterns import holds
from genai_compat.known.recording import as_observed, installation_of
from genai_compat.models.catalogue import MODEL_TYPES, TEXT_TYPES, VISION_TYPES, Config
from genai_compat.models.traits import BACKEND_TRAITS, model_traits
from genai_compat.results.format import Fault, Record, Result

_VISION_KEYS = {"vision_config", "mm_vision_tower", "img_processor"}
# The options whose value means "off" without being false.
_NEUTRAL = {"num_beams": 1, "repetition_penalty": 1, "num_return_sequences": 1}


def hits(issue: KnownIssue, config: Config) -> bool:
    """Whether the fault reaches the model with this config.json, on some backend."""
    if not issue.fits(model_traits(config) | BACKEND_TRAITS):
        return False
    suites = {_suite_of(pattern) for pattern in issue.tests} or {None}
    return bool(issue.models) or None in suites or not suites.isdisjoint(_suites_of(config))


def suspects(
    result: Result,
    record: Record,
    config: Config,
    options: Mapping[str, Any],
    path: Path = BUNDLED,
) -> list[KnownIssue]:
    """The known issues that could explain this failure of a user's model, the most specific first.

    `config` is the model's config.json. `options` are the generation options of the request,
    with the model's own generation_config.json, by GenAI's names.
    """
    record, answers = as_observed(record), load_answers(path)
    backend = BACKEND_TRAITS.intersection(record.traits) or BACKEND_TRAITS
    in_use = {name for name, value in options.items() if value and value != _NEUTRAL.get(name)}
    found = [
        issue
        for issue in applicable(load(path), installation_of(result))
        if hits(issue, config)
        and issue.fits(model_traits(config) | backend)
        and in_use.issuperset(issue.options)
        and _looks_like(issue, record, answers)
    ]
    return sorted(found, key=lambda issue: -len(issue.options + issue.traits))


def _looks_like(issue: KnownIssue, record: Record, answers: Iterable[KnownAnswer]) -> bool:
    if not fails_alike(issue, record):
        return False
    if issue.message is not None:
        return holds(record.message, issue.message)
    # Another model gives another wrong answer, so only the fault's label can be compared.
    faults = {each.answer.fault for each in answers if issue.name in each.issues}
    labels_agree = _is_about_input(record.fault) in map(_is_about_input, faults)
    return bool(issue.models or issue.traits or issue.options) and (not faults or labels_agree)


def _is_about_input(fault: Fault | None) -> bool:
    return fault in (Fault.TOKENIZER, Fault.REFERENCE)


def _suite_of(pattern: str) -> str | None:
    folder = re.match(r"tests/(\w+)/", pattern)
    return folder[1] if folder else None


def _suites_of(config: Config) -> set[str]:
    model_type = str(config.get("model_type"))
    if "_class_name" in config:
        return {"image"}
    if model_type == "whisper":
        return {"whisper"}
    if model_type == "speecht5":
        return {"speech"}
    if model_type in VISION_TYPES or _VISION_KEYS.intersection(config):
        # GenAI samples and attends with the same code as for a language model.
        return {"vlm", "llm"}
    return {"wwb"} if model_type in MODEL_TYPES - TEXT_TYPES else {"llm"}
