"""Each architecture with the traits that real checkpoints turn on. See docs/architectures.md."""

from dataclasses import replace

import pytest

from genai_compat.compare import assert_same_tokens
from genai_compat.models.architectures import config_of
from genai_compat.models.catalogue import recipe_traits
from genai_compat.models.lengths import boundaries, lengths
from genai_compat.models.rope_scalings import THRESHOLD
from genai_compat.models.trait_variants import CONTROLS, VARIANTS
from genai_compat.pipelines.llm.sight import assert_traits_matter, of_length
from genai_compat.stages.backends import CHUNK, CHUNKED, PAGED, STATEFUL
from genai_compat.subjects import TextRequest

BACKENDS = (STATEFUL, CHUNKED)
LONGROPE = [each for each in VARIANTS if "rope-longrope" in recipe_traits(each)]
# `test_traits` shows that fault of transformers, as the known issues transformers-drops-*-window.
WINDOWLESS = "transformers!=4.42.*,!=4.43.*,!=4.44.*,!=4.45.*"
HAS_THE_WINDOW = {
    **dict.fromkeys(("mixtral", "phi3", "qwen2_moe", "starcoder2"), WINDOWLESS),
    "qwen2": f"{WINDOWLESS},!=4.48.*",
}


def crossings(recipe):
    """`test_traits` has a prompt that lies beyond each window and chunk."""
    config = config_of(recipe)
    has_threshold = "RoPE threshold" in boundaries(config, CHUNK)
    for length in lengths(config, longest=300, chunk=CHUNK):
        if length.boundary == "RoPE threshold":
            yield from ((backend, length) for backend in (*BACKENDS, PAGED))
        elif length.side == "across" and not has_threshold:
            yield from ((backend, length) for backend in BACKENDS)


def threshold_cases():
    for recipe in VARIANTS:
        has_window = "sliding-window" in recipe_traits(recipe)
        needs = has_window and HAS_THE_WINDOW.get(config_of(recipe)["model_type"])
        marks = [pytest.mark.requires(needs, reason="the reference has no window there")]
        for crossing in crossings(recipe):
            yield pytest.param(recipe, *crossing, marks=marks if needs else [])


@pytest.mark.models(*VARIANTS)
@pytest.mark.parametrize("backend", BACKENDS, ids=str)
def test_traits(llm, backend):
    request = of_length(3 * CHUNK + 4)
    assert_traits_matter(llm, CONTROLS[llm.recipe], request)
    assert_same_tokens(llm.reference(request), llm.genai_from_tokens(request, backend))


@pytest.mark.parametrize(("recipe", "backend", "length"), list(threshold_cases()), ids=str)
def test_threshold(llm, backend, length):
    request = of_length(length.tokens)
    assert_same_tokens(llm.reference(request), llm.genai_from_tokens(request, backend))


@pytest.mark.models(*LONGROPE)
@pytest.mark.parametrize("backend", [STATEFUL, PAGED], ids=str)
def test_prompt_grows_past_the_threshold(llm, backend):
    """As in a chat. The keys of the short prompt were rotated by other frequencies."""
    long = of_length(THRESHOLD + 20)
    for request in (replace(long, prompt=long.prompt[: THRESHOLD - 20]), long):
        assert_same_tokens(llm.reference(request), llm.genai_from_tokens(request, backend))


@pytest.mark.models(*LONGROPE)
@pytest.mark.parametrize("backend", [STATEFUL, PAGED], ids=str)
def test_short_request_beside_a_long_one(llm, backend):
    request = TextRequest("The capital of France is", "and so on, " * 8, max_new_tokens=8)
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))
