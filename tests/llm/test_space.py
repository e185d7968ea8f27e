"""Generated cases: each value of each option, each pair of options, and what must be refused."""

from genai_compat.plugin.cases import for_each, for_each_known_fault
from genai_compat.space import covering
from genai_compat.space.case import FAST_PATHS
from genai_compat.space.choices import Setup
from genai_compat.space.fields import ALPHABET

STATEFUL, PAGED, BATCHING = (Setup("llama", name) for name in ("stateful", "paged", "batching"))
LOOKUP, GOOD_DRAFT, POOR_DRAFT = (Setup("llama", name) for name in FAST_PATHS)
NEGATIVE = Setup("phi-negative", "paged")
ADAPTED = [Setup("llama-lora-head", name) for name in ("stateful", "paged")]
ASSISTANCE = ("num_assistant_tokens", "max_ngram_size", "assistant_confidence_threshold")
SHIFT_LOGITS = ("min_new_tokens", "repetition_penalty", "structured_output_config", "top_k")


@for_each(
    covering.values(STATEFUL),
    covering.values(PAGED, keywords=True),
    covering.values_of(NEGATIVE, *SHIFT_LOGITS),
    covering.values_of(LOOKUP, *ASSISTANCE),
    covering.values_of(POOR_DRAFT, *ASSISTANCE),
    covering.scheduler_values(PAGED, prompts=(ALPHABET, "Hi")),
    *(
        covering.usual_values_of(setup, "max_num_batched_tokens", "enable_prefix_caching")
        for setup in (LOOKUP, POOR_DRAFT)
    ),
    *(covering.usual_values_of(setup, "prompts") for setup in ADAPTED),
)
def test_value(check_case, backend, example):
    check_case(example.case, control=covering.changes_the_answer(example))


@for_each(covering.refusals(STATEFUL), covering.refusals(PAGED, keywords=True))
def test_refusal(check_case, backend, example):
    check_case(example.case)


@for_each(
    *map(covering.pairs, [STATEFUL, PAGED, BATCHING, LOOKUP, GOOD_DRAFT, POOR_DRAFT, NEGATIVE])
)
def test_pairs(check_case, backend, example):
    check_case(example.case)


@for_each(covering.frequencies(PAGED))
def test_frequencies(check_case, backend, example):
    check_case(example.case)


@for_each_known_fault("llm")
def test_known_fault(check_case, backend, fault):
    check_case(fault.example, shows=fault.name)
