"""An export that loses these patterns stays right and gets slow, which no comparison shows."""

import json

import pytest

from genai_compat.compare.graph import fusion_problems, paged_problems, stateful_problems
from genai_compat.models.architectures import EVERY_ARCHITECTURE
from genai_compat.models.layers import layers_of
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import LLAMA_EAGER
from genai_compat.models.traits import model_traits

pytestmark = pytest.mark.models(*EVERY_ARCHITECTURE, SMOLLM2)


def config(llm):
    return json.loads((llm.export / "config.json").read_bytes())


def layers(llm):
    return layers_of(config(llm))


def test_stateful_cache(llm):
    problems = stateful_problems(llm.stored_graph(), layers(llm))
    assert not problems, problems


def test_converts_to_paged_attention(llm):
    problems = paged_problems(llm.paged_graph(), layers(llm))
    assert not problems, problems


def test_attention_is_fused(llm):
    traits = model_traits(config(llm))
    # PhiMoE takes a softmax for each of the two experts that it chooses.
    routers = layers(llm).total * (("experts" in traits) + ("model:phimoe" in traits))
    problems = fusion_problems(llm.compiled_graph(), layers(llm), routers)
    assert not problems, problems


@pytest.mark.models(LLAMA_EAGER)
def test_eager_attention_fails_the_checks(llm):
    assert stateful_problems(llm.stored_graph(), layers(llm))
    assert fusion_problems(llm.compiled_graph(), layers(llm))
