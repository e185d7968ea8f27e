"""An export that loses these patterns stays right and gets slow, which no comparison shows."""

import json

import pytest

from genai_compat.compare.graph import fusion_problems, paged_problems, stateful_problems
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import ARCHITECTURES, LLAMA_EAGER

pytestmark = pytest.mark.models(*ARCHITECTURES, SMOLLM2)


@pytest.fixture
def config(llm):
    return json.loads((llm.export / "config.json").read_bytes())


@pytest.fixture
def layers(config):
    return config.get("num_hidden_layers") or config["n_layer"]


def test_stateful_cache(llm, layers):
    assert stateful_problems(llm.stored_graph(), layers) == []


def test_converts_to_paged_attention(llm, layers):
    assert paged_problems(llm.paged_graph(), layers) == []


def test_attention_is_fused(llm, layers, config):
    routers = layers if "num_local_experts" in config else 0
    assert fusion_problems(llm.compiled_graph(), layers, routers) == []


@pytest.mark.models(LLAMA_EAGER)
def test_eager_attention_fails_the_checks(llm, layers):
    assert stateful_problems(llm.stored_graph(), layers)
    assert fusion_problems(llm.compiled_graph(), layers)
