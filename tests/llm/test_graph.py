"""An export that loses these patterns stays right and gets slow, which no comparison shows."""

import json

import pytest

from genai_compat.compare.graph import fusion_problems, paged_problems, stateful_problems
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import ARCHITECTURES, LLAMA_EAGER
from genai_compat.models.traits import model_traits

pytestmark = pytest.mark.models(*ARCHITECTURES, SMOLLM2)


def config(llm):
    return json.loads((llm.export / "config.json").read_bytes())


def layers(llm):
    return config(llm).get("num_hidden_layers") or config(llm)["n_layer"]


def test_stateful_cache(llm):
    problems = stateful_problems(llm.stored_graph(), layers(llm))
    assert not problems, problems


def test_converts_to_paged_attention(llm):
    problems = paged_problems(llm.paged_graph(), layers(llm))
    assert not problems, problems


def test_attention_is_fused(llm):
    routers = layers(llm) if "experts" in model_traits(config(llm)) else 0
    problems = fusion_problems(llm.compiled_graph(), layers(llm), routers)
    assert not problems, problems


@pytest.mark.models(LLAMA_EAGER)
def test_eager_attention_fails_the_checks(llm):
    assert stateful_problems(llm.stored_graph(), layers(llm))
    assert fusion_problems(llm.compiled_graph(), layers(llm))
