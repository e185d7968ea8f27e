"""Controls that a tiny model is not blind: a fault in any part of it would show in its answer."""

import random
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from genai_compat.compare.margins import F32_MARGIN, scores_agree
from genai_compat.compare.outputs import Row
from genai_compat.compare.rows import no_evidence
from genai_compat.models.lengths import ANSWER_TOKENS
from genai_compat.models.recipe import Recipe
from genai_compat.pipelines.llm.subject import LLM, TokenRequest
from genai_compat.stages.workers import installed

# Twice the margin by which a tiny model's scores are compared, for each token.
_VISIBLE = F32_MARGIN / 5
_CHARACTERS = 96
_versions = cache(installed.versions)


def of_length(tokens: int) -> TokenRequest:
    """For a tiny model. No two lengths share a start that a cache could reuse."""
    draw = random.Random(tokens).random
    prompt = [int(draw() * _CHARACTERS) for _ in range(tokens)]
    return TokenRequest(prompt, ANSWER_TOKENS, has_score=True)


def assert_not_blind(llm: LLM, request: TokenRequest) -> None:
    """The answer depends on each matrix of the model, and on the order of earlier tokens."""
    (answer,) = llm.reference(request)
    effects = llm.effects_of_weights(answer.prompt_tokens, answer.tokens)
    if idle := [name for name, effect in effects.items() if effect < _VISIBLE]:
        raise no_evidence(f"the answer hardly changes without {', '.join(idle)}.")
    *earlier, last = request.prompt
    (reordered,) = llm.reference(replace(request, prompt=[*reversed(earlier), last]))
    if _alike(answer, reordered):
        raise no_evidence("the answer does not depend on the order of the prompt.")


def assert_traits_matter(llm: LLM, controls: Mapping[str, Recipe], request: TokenRequest) -> None:
    """Each control, which is the model without one trait, answers differently.

    A control's limits say in which cells the architecture has that trait.
    """
    (answer,) = llm.reference(request)
    if idle := [
        trait
        for trait, control in controls.items()
        if not any(limit.rules_out(_versions()) for limit in control.limits if not limit.is_cap)
        and _alike(answer, llm.sibling(control).reference(request)[0])
    ]:
        raise no_evidence(f"the reference is the same without {', '.join(idle)}.")


def _alike(answer: Row, other: Row) -> bool:
    return answer.tokens == other.tokens and scores_agree(answer, other, _VISIBLE)
