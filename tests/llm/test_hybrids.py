"""A recurrent state cannot be cut into blocks as keys and values can, so it has code of its own."""

from dataclasses import replace

import pytest

from genai_compat.compare import assert_same_tokens
from genai_compat.models.architectures import HYBRIDS, LARGE_STATES
from genai_compat.pipelines.llm.sight import of_length
from genai_compat.stages.backends import (
    CONTINUOUS_BATCHING,
    PAGED,
    PREFIX_CACHING,
    STATEFUL,
    Backend,
)
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.models(*HYBRIDS)

# GenAI stores the state of a tiny model once in 256 tokens.
SHARED = 260
THREE_STATES = Backend("three-states", {"scheduler_config": {"num_linear_attention_blocks": 3}})


def ending_in(request, tokens):
    return replace(request, prompt=[*request.prompt, *tokens])


@pytest.mark.parametrize("backend", [STATEFUL, PAGED], ids=str)
def test_prompts_that_share_a_start(llm, backend):
    """With no scheduler given, paged attention caches prefixes."""
    start = of_length(SHARED)
    for ending in ([1, 2, 3], [4, 5], [1, 2, 3], []):
        request = ending_in(start, ending)
        assert_same_tokens(llm.reference(request), llm.genai_from_tokens(request, backend))


def test_requests_that_share_their_steps(llm):
    request = TextRequest("Hi", "Once upon a time there was a king who", "1, 2,", max_new_tokens=8)
    assert_same_tokens(llm.reference(request), llm.genai(request, CONTINUOUS_BATCHING))


@pytest.mark.models(*LARGE_STATES)
@pytest.mark.requires("openvino-genai>=2026.2", reason="paged states came with 2026.2")
def test_long_prompt_with_room_for_few_states(llm):
    """A large state must be stored less often, or a prompt that fits the cache finds no room."""
    request, backend = of_length(1000), PREFIX_CACHING + THREE_STATES
    assert_same_tokens(llm.reference(request), llm.genai_from_tokens(request, backend))
