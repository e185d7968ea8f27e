"""Known faults of the scheduler and the KV cache."""

from msgspec.structs import replace

from genai_compat.pipelines.searching import KnownFault
from genai_compat.space.case import Case
from genai_compat.space.fields import ALPHABET
from genai_compat.space.known_faults.terms import (
    ANSWER,
    example,
    imitated,
    rescheduled,
    unscheduled,
)


def _may_share_a_block(case: Case) -> bool:
    """Whether two prompts of the batch begin alike."""
    starts = [prompt[:1] for prompt in case.prompts]
    return len(set(starts)) < len(starts) or (len(starts) > 1 and case.has("apply_chat_template"))


FAULTS: tuple[KnownFault[Case], ...] = (
    KnownFault(
        "sampler-error-crashes-a-batch",
        lambda case: len(case.prompts) > 1,
        "^crash at generate",
        imitated(error_ends_the_process=True),
    ),
    KnownFault(
        "snapkv-window-reaches-the-kept-start",
        lambda case: case.scheduler.get("use_cache_eviction"),
        "^error at generate(?s:.*)(new_scores_size >= num_snapkv|>= m_num_registered_snapkv)",
        rescheduled(use_cache_eviction=False),
        example("paged", prompts=(ALPHABET[:33],), use_cache_eviction=True),
    ),
    KnownFault(
        "snapkv-counts-proposed-tokens",
        lambda case: case.scheduler.get("use_cache_eviction") and case.is_fast,
        "^error at generate(?s:.*)may not be larger than the configured SnapKV window",
        rescheduled(use_cache_eviction=False),
        example("good-draft", use_cache_eviction=True),
    ),
    KnownFault(
        "eviction-cannot-take-tokens-back",
        lambda case: (
            case.scheduler.get("use_cache_eviction")
            and (case.is_fast or (case.has_small_cache and case.prompts[1:]))
        ),
        "^error at generate(?s:.*)new_size_in_tokens >= old_size_in_tokens",
        rescheduled(use_cache_eviction=False),
        example(
            "poor-draft", prompts=(ALPHABET,), max_num_batched_tokens=5, use_cache_eviction=True
        ),
    ),
    KnownFault(
        "preempted-beams-crash",
        lambda case: (
            case.has_small_cache and case.prompts[1:] and (case.has_beams or case.sequences > 1)
        ),
        "^crash at generate.*invalid memory access",
        rescheduled(num_kv_blocks=64),
        example(
            "paged",
            prompts=("WxQ" * 3, ",v2db" * 3, "WxQ" * 3),
            apply_chat_template=True,
            num_beams=2,
            num_kv_blocks=4,
        ),
    ),
    KnownFault(
        "token-results-have-no-status",
        lambda case: case.has_small_cache and (case.backend, case.entry) == ("batching", "tokens"),
        "^mismatch",
        lambda case: [replace(case, entry="strings")],
        example("batching", prompts=(ALPHABET,), num_beams=3, num_kv_blocks=4),
    ),
    KnownFault(
        "whole-prompts-lose-a-shared-block",
        lambda case: (
            case.scheduler.get("enable_prefix_caching")
            and case.scheduler.get("dynamic_split_fuse") is False
            and _may_share_a_block(case)
        ),
        ANSWER,
        rescheduled(enable_prefix_caching=False),
        # What happens to be in the new block can give the right token, but not its score.
        example(
            "paged",
            prompts=("Twice the same",) * 2,
            max_new_tokens=1,
            logprobs=1,
            dynamic_split_fuse=False,
            enable_prefix_caching=True,
        ),
    ),
    KnownFault(
        "echo-alone-streams-no-cached-token",
        lambda case: case.entry == "stream" and case.is_echo_alone and case.caches_prefixes,
        "^mismatch of chunks",
        lambda case: [replace(case, entry="strings")],
        example("paged", entry="stream", echo=True, max_new_tokens=0, enable_prefix_caching=True),
    ),
    # Faults of earlier releases.
    KnownFault(
        "vlm-that-does-not-fit-answers-nothing",
        lambda case: case.pipeline == "vlm" and case.has_small_cache,
        "^mismatch",
        unscheduled,
        example("paged", "llava", picture=(128, 128), num_kv_blocks=1),
    ),
)
