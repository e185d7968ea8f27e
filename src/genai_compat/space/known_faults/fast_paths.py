"""Known faults of prompt lookup and of draft models."""

from genai_compat.pipelines.searching import KnownFault
from genai_compat.space.case import Case
from genai_compat.space.fields import ALPHABET, PROMPT
from genai_compat.space.known_faults.terms import (
    ANSWER,
    GRAMMAR_HAS_ENDED,
    example,
    imitated,
    proposals,
    removed,
    rescheduled,
    unscheduled,
)

_SCORE = "^mismatch of score"


def _may_overfill_a_step(case: Case) -> bool:
    """A letter is at most one token, and a chat template adds fewer than 20."""
    added = 1 + proposals(case) + 20 * case.has("apply_chat_template")
    most = sum(len(prompt) + added for prompt in case.prompts)
    return case.is_fast and most > case.step


def _may_miss_a_step(case: Case) -> bool:
    return len(case.prompts) > 1 and (case.has_small_cache or _may_overfill_a_step(case))


_UNCHECKED = f"{ANSWER}|^error at generate(?s:.*)(and_verified_len|content_length <= prompt_ids)"

FAULTS: tuple[KnownFault[Case], ...] = (
    KnownFault(
        "prompt-lookup-loses-scores",
        lambda case: case.backend == "prompt-lookup",
        _SCORE,
        imitated(has_wrong_scores=True),
    ),
    KnownFault(
        "speculative-scores-are-the-drafts",
        lambda case: case.has_draft,
        _SCORE,
        imitated(has_wrong_scores=True),
    ),
    KnownFault(
        "fast-paths-miscount-min-new-tokens",
        lambda case: case.is_fast and case.has("min_new_tokens"),
        ANSWER,
        removed("min_new_tokens"),
        example("prompt-lookup", prompts=(ALPHABET,), min_new_tokens=7),
    ),
    KnownFault(
        "draft-model-breaks-sampling",
        lambda case: case.has_draft and case.is_sampled,
        ANSWER,
        removed("do_sample"),
        example("poor-draft", top_k=1),
    ),
    KnownFault(
        "vlm-lookup-penalises-the-bare-prompt",
        lambda case: case.pipeline == "vlm" and case.is_fast and case.has("repetition_penalty"),
        ANSWER,
        lambda case: [case.imitating(penalised_prompt=case.prompts[0])],
        example("prompt-lookup", "llava", repetition_penalty=0.6),
    ),
    KnownFault(
        "fast-paths-forget-the-end-token",
        lambda case: case.is_fast and "eos_token_id" in case.options,
        ANSWER,
        removed("eos_token_id"),
        example("good-draft", "llama-terse", prompts=("1, 2,",), eos_token_id=0),
    ),
    KnownFault(
        "proposals-split-over-steps-go-unchecked",
        _may_overfill_a_step,
        _UNCHECKED,
        rescheduled(max_num_batched_tokens=1024),
        example("poor-draft", prompts=(PROMPT, "1, 2,"), max_num_batched_tokens=5),
    ),
    KnownFault(
        "lookup-proposes-for-a-waiting-request",
        lambda case: case.backend == "prompt-lookup" and _may_miss_a_step(case),
        _UNCHECKED,
        rescheduled(num_kv_blocks=64, max_num_batched_tokens=1024),
        example(
            "prompt-lookup",
            prompts=("Hi", ALPHABET),
            num_assistant_tokens=2,
            stop_token_ids=["@2"],
            num_kv_blocks=4,
        ),
    ),
    KnownFault(
        "rejected-sample-stays-in-the-cache",
        lambda case: case.has_draft and case.is_sampled,
        "^error at generate(?s:.*)content_length <= prompt_ids",
        removed("do_sample"),
        example("good-draft", "llama-terse", do_sample=True, enable_prefix_caching=True),
    ),
    # Faults of earlier releases.
    KnownFault(
        "lookup-reads-before-a-short-prompt",
        lambda case: case.options.get("max_ngram_size", 0) > min(map(len, case.prompts or [""])),
        "^crash at generate",
        lambda case: [case.but(max_ngram_size=1)],
        example("prompt-lookup", max_ngram_size=200),
    ),
    KnownFault(
        "draft-model-runs-past-the-grammar",
        lambda case: case.has_draft and case.has("structured_output_config"),
        GRAMMAR_HAS_ENDED,
        removed("structured_output_config"),
        example(
            "poor-draft",
            repetition_penalty=0.6,
            presence_penalty=-2.0,
            frequency_penalty=-2.0,
            structured_output_config={"regex": "[a-z]{4,9}"},
            num_assistant_tokens=2,
        ),
    ),
    KnownFault(
        "sampled-lookup-takes-every-candidate",
        lambda case: case.backend == "prompt-lookup" and case.is_sampled,
        ANSWER,
        removed("do_sample"),
        example("prompt-lookup", prompts=(ALPHABET,), top_k=3),
    ),
    KnownFault(
        "lookup-starts-inside-a-split-prompt",
        lambda case: case.backend == "prompt-lookup" and "max_num_batched_tokens" in case.scheduler,
        ANSWER,
        unscheduled,
        example("prompt-lookup", max_num_batched_tokens=5),
    ),
)
