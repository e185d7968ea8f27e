"""Options that transformers lacks, against their documented formulas."""

import numpy as np
import pytest

from genai_compat.compare import assert_differs, assert_equal, assert_same_tokens
from genai_compat.models.tiny_llms import LLAMA, LLAMA_DRAFT
from genai_compat.results.format import Fault
from genai_compat.stages import backends
from genai_compat.stages.calls import call
from genai_compat.stages.workers.hf_text import generate
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.models(LLAMA)

PROMPTS = ("the cat sat on the mat, the cat sat on the", "1, 2,")


def complete_with_penalties(model, tokenizer, prompts, length, presence, frequency):
    """Each penalty moves the logit of a generated token towards zero. The prompt does not count."""
    import torch
    import transformers

    def penalize(ids, logits):
        counts = torch.bincount(ids[0, start:], minlength=logits.shape[1])
        for amount in (presence * (counts > 0), frequency * counts):
            logits = torch.where(logits >= 0, logits - amount, logits + amount)
        return logits

    arguments = {"max_new_tokens": length, "do_sample": False}
    arguments["logits_processor"] = transformers.LogitsProcessorList([penalize])
    rows = []
    for prompt in prompts:
        inputs = tokenizer(prompt, return_tensors="pt", return_token_type_ids=False)
        start = inputs["input_ids"].shape[1]
        rows += generate(model, tokenizer, inputs, arguments, {})
    return rows


class PenalizedRequest(TextRequest):
    def ask(self, witness):
        penalties = (self.options.get(f"{name}_penalty", 0.0) for name in ("presence", "frequency"))
        parts = witness.model, witness.tokenizer, list(self.prompts)
        return call(complete_with_penalties, *parts, self.options["max_new_tokens"], *penalties)


PENALTIES = {
    "presence": {"presence_penalty": 0.6},
    "frequency": {"frequency_penalty": 0.6},
    "negative-presence": {"presence_penalty": -0.6},
    "negative-frequency": {"frequency_penalty": -0.6},
    "both": {"presence_penalty": -1.0, "frequency_penalty": 0.7},
}


@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize(
    "backend", [*backends.ATTENTION_BACKENDS, backends.CONTINUOUS_BATCHING], ids=str
)
def test_presence_and_frequency(llm, backend, name):
    request = PenalizedRequest(*PROMPTS, max_new_tokens=32, **PENALTIES[name])
    for other in [{}, *(each for key, each in PENALTIES.items() if key != name)]:
        rival = PenalizedRequest(*PROMPTS, max_new_tokens=32, **other)
        assert_differs(llm.reference(rival), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


@pytest.mark.parametrize("name", ["negative-presence", "negative-frequency", "both"])
@pytest.mark.parametrize("path", ["prompt-lookup", "speculative"])
def test_a_rejected_proposal_is_not_counted(llm, path, name):
    draft = llm.sibling(LLAMA_DRAFT).export
    backend = backends.speculative(draft) if path == "speculative" else backends.PROMPT_LOOKUP
    request = PenalizedRequest(PROMPTS[0], max_new_tokens=32, **PENALTIES[name])
    assert_same_tokens(llm.reference(request), llm.genai(request, backend))


@pytest.mark.requires("openvino-genai>=2026.2", reason="min_p came with 2026.2")
@pytest.mark.parametrize(
    ("options", "survivors"),
    [
        ({}, 4),
        ({"temperature": 0.5}, 4),
        ({"top_k": 6}, 4),
        ({"top_k": 2}, 2),
        ({"logprobs": 1}, 4),
    ],
    ids=["alone", "temperature", "wider-top-k", "narrower-top-k", "logprobs"],
)
def test_min_p_is_the_support(llm, options, survivors):
    """It keeps the tokens with at least that share of the likeliest's chance, after temperature."""
    logits = llm.reference_logits(PROMPTS[1]).astype(float) / options.get("temperature", 1)
    leaders = np.argsort(-logits)
    min_p = float(np.exp(logits[leaders[3:5]] - logits.max()).mean())
    sampling = {"do_sample": True, "num_return_sequences": 200, "rng_seed": 1, "min_p": min_p}
    output = llm.genai(TextRequest(PROMPTS[1], max_new_tokens=1, **sampling, **options))
    drawn = {row.tokens[0] for row in output.rows}
    assert_equal(sorted(leaders[:survivors].tolist()), sorted(drawn), Fault.RUNTIME)
