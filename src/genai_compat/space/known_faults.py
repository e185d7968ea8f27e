"""How each known issue shows in generated cases. matrices/known_issues/ has its cause and range."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from genai_compat.pipelines.searching import KnownFault
from genai_compat.space.case import PENALTIES, Case
from genai_compat.space.choices import Setup, case_of
from genai_compat.space.fields import ALPHABET, NEVER_SAID

_ANSWER = "^mismatch of (tokens|text|score|frequencies)"
_ACCEPTED = "^mismatch of refusal"
_GRAMMAR_HAS_ENDED = "^error at generate(?s:.*)GrammarMatcher has terminated"
_SCORE = "^mismatch of score"


def _imitated(**options: object) -> Callable[[Case], list[Case]]:
    return lambda case: [case.imitating(**options)]


def _ignored(*names: str) -> Callable[[Case], list[Case]]:
    return _imitated(**dict.fromkeys(names))


def _removed(*names: str) -> Callable[[Case], list[Case]]:
    return lambda case: [case.without(*names)]


def _unscheduled(case: Case) -> list[Case]:
    return [replace(case, scheduler={})]


def _unevicted(case: Case) -> list[Case]:
    return [replace(case, scheduler=case.scheduler | {"use_cache_eviction": False})]


def _prompt_forgotten(case: Case) -> list[Case]:
    if case.has_beams:
        return [case.without("no_repeat_ngram_size")] * case.has("no_repeat_ngram_size")
    return [case.imitating(penalised_prompt="")] * case.has("repetition_penalty")


def _on(backend: str, model: str = "llama", **choices: object) -> Case:
    return case_of(Setup(model, backend), choices)


def _negative_counts(case: Case) -> list[str]:
    return [name for name, value in case.options.items() if value == -1 and isinstance(value, int)]


def _proposals(case: Case) -> int:
    """How many tokens a fast path may add in one step, besides the model's own."""
    return int(case.options.get("num_assistant_tokens", 40)) if case.is_fast else 0


def _stop_at_the_end(case: Case) -> list[Case]:
    imitation = case.imitating(unchecked_tokens=1 + _proposals(case))
    # The rows of a batch take steps of different lengths.
    is_uneven = case.is_fast and len(case.prompts) > 1
    return [imitation, *[case.without("stop_strings")] * is_uneven]


def _is_respelt(case: Case) -> bool:
    """Whether a stop string can come in more tokens than its own: by letters, or around an end."""
    has_merge = any(re.search("th|in|er", stop) for stop in case.options["stop_strings"])
    return has_merge or case.has("ignore_eos") or case.is_sampled


def _has_samples(case: Case) -> bool:
    return case.is_sampled and case.sequences > 1


KNOWN_FAULTS: tuple[KnownFault[Case], ...] = (
    KnownFault(
        "ngram-ban-needs-beams",
        lambda case: case.has("no_repeat_ngram_size") and not case.has_beams,
        _ANSWER,
        _ignored("no_repeat_ngram_size"),
    ),
    KnownFault(
        "beams-ignore-min-new-tokens",
        lambda case: case.has_beams and case.has("min_new_tokens"),
        _ANSWER,
        _ignored("min_new_tokens"),
    ),
    KnownFault(
        "prompt-lookup-loses-scores",
        lambda case: case.backend == "prompt-lookup",
        _SCORE,
        _imitated(has_wrong_scores=True),
    ),
    KnownFault(
        "speculative-scores-are-the-drafts",
        lambda case: case.has_draft,
        _SCORE,
        _imitated(has_wrong_scores=True),
    ),
    KnownFault(
        "beams-ignore-ignore-eos",
        lambda case: case.has_beams and case.has("ignore_eos"),
        _ANSWER,
        _ignored("ignore_eos"),
        _on("paged", num_beams=3, ignore_eos=True),
    ),
    KnownFault(
        "beams-ignore-the-grammar",
        lambda case: case.has_beams and case.has("structured_output_config"),
        _ANSWER,
        _ignored("structured_output_config"),
        _on("paged", num_beams=3, structured_output_config={"regex": "[a-z]{4,9}"}),
    ),
    KnownFault(
        "fast-paths-miscount-min-new-tokens",
        lambda case: case.is_fast and case.has("min_new_tokens"),
        _ANSWER,
        _removed("min_new_tokens"),
        _on("prompt-lookup", prompts=(ALPHABET,), min_new_tokens=7),
    ),
    KnownFault(
        "short-stop-string-waits-for-the-longest",
        lambda case: case.has("stop_strings"),
        _ANSWER,
        lambda case: [case.imitating(waits_for_longest_stop_and=_proposals(case))],
        _on("paged", max_new_tokens=6, stop_strings=["@2:4", NEVER_SAID]),
    ),
    KnownFault(
        "stop-string-in-the-last-step-is-kept",
        lambda case: case.has("stop_strings"),
        _ANSWER,
        _stop_at_the_end,
        _on("paged", stop_strings=["@10:12"]),
    ),
    KnownFault(
        "stop-string-in-more-tokens-is-missed",
        lambda case: case.has("stop_strings") and (not case.is_fast or _is_respelt(case)),
        _ANSWER,
        lambda case: [
            case.without("stop_strings") if case.is_fast else case.imitating(searches_last_tokens=1)
        ],
        _on(
            "paged",
            "llama-terse",
            prompts=("1, 2,",),
            ignore_eos=True,
            stop_token_ids=[],
            stop_strings=["@5:9"],
        ),
    ),
    KnownFault(
        "stop-string-cuts-other-beams",
        lambda case: case.has_beams and case.has("stop_strings"),
        "^mismatch|^crash|^error(?s:.*)(m_generated_ids|sequence_group|block_manager|scheduler)",
        _removed("stop_strings"),
        _on("paged", num_beams=3, stop_strings=["@0:1"]),
    ),
    KnownFault(
        "samples-share-penalties-and-grammar",
        lambda case: _has_samples(case) and case.has(*PENALTIES, "structured_output_config"),
        f"{_ANSWER}|{_GRAMMAR_HAS_ENDED}",
        _removed("num_return_sequences"),
        _on("paged", top_k=1, num_return_sequences=2, frequency_penalty=-2.0),
    ),
    KnownFault(
        "stateful-samples-share-one-cache",
        lambda case: _has_samples(case) and case.backend == "stateful",
        _ANSWER,
        _removed("num_return_sequences"),
        _on("stateful", top_k=3, num_return_sequences=8),
    ),
    KnownFault(
        "paged-attention-checks-an-overridden-max-length",
        lambda case: (
            case.backend != "stateful" and {"max_length", "max_new_tokens"} <= {*case.options}
        ),
        "^error at generate(?s:.*)'max_length' must be greater",
        _removed("max_length"),
        _on("paged", max_new_tokens=6, max_length=5),
    ),
    KnownFault(
        "draft-model-breaks-sampling",
        lambda case: case.has_draft and case.is_sampled,
        _ANSWER,
        _removed("do_sample"),
        _on("poor-draft", top_k=1),
    ),
    KnownFault(
        "vlm-lookup-penalises-the-bare-prompt",
        lambda case: case.pipeline == "vlm" and case.is_fast and case.has("repetition_penalty"),
        _ANSWER,
        lambda case: [case.imitating(penalised_prompt=case.prompts[0])],
        _on("prompt-lookup", "llava", repetition_penalty=0.6),
    ),
    KnownFault(
        "whisper-refuses-very-short-audio",
        lambda case: case.speech and case.speech[1] < 0.02,
        "^error at generate(?s:.*)too short for reflect padding",
        lambda case: [replace(case, speech=("train", 0.02))],
        _on("default", "whisper-random", speech=("train", 0.01)),
    ),
    KnownFault(
        "unknown-keyword-is-ignored",
        lambda case: case.keywords and "max_new_token" in case.options,
        _ACCEPTED,
        _removed("max_new_token"),
        _on("paged", keywords=True, max_new_token=5),
    ),
    KnownFault(
        "negative-keyword-becomes-huge",
        lambda case: case.keywords and _negative_counts(case),
        _ACCEPTED,
        lambda case: [case.but(**dict.fromkeys(_negative_counts(case), 1))],
        _on("paged", keywords=True, max_new_tokens=-1),
    ),
    KnownFault(
        "zero-beams-are-accepted",
        lambda case: case.options.get("num_beams") == 0,
        _ACCEPTED,
        _removed("num_beams"),
        _on("paged", num_beams=0),
    ),
    KnownFault(
        "zero-beam-groups-crash",
        lambda case: case.options.get("num_beam_groups") == 0,
        "^crash at generate.*SIGFPE",
        _removed("num_beam_groups"),
        _on("paged", num_beams=2, num_beam_groups=0),
    ),
    KnownFault(
        "stateful-batch-answers-an-empty-prompt",
        lambda case: case.backend == "stateful" and "" in case.prompts[1:],
        _ACCEPTED,
        lambda case: [replace(case, prompts=tuple(filter(None, case.prompts)))],
        _on("stateful", prompts=("Hi", "")),
    ),
    KnownFault(
        "stateful-attention-refuses-echo",
        lambda case: case.backend == "stateful" and case.has("echo"),
        "^error at generate(?s:.*)Echo is not supported",
        _removed("echo"),
        _on("stateful", echo=True),
    ),
    KnownFault(
        "fast-paths-forget-the-end-token",
        lambda case: case.is_fast and "eos_token_id" in case.options,
        _ANSWER,
        _removed("eos_token_id"),
        _on("good-draft", "llama-terse", prompts=("1, 2,",), eos_token_id=0),
    ),
    KnownFault(
        "stateful-batch-penalises-its-padding",
        lambda case: case.backend == "stateful" and case.prompts[1:] and case.has(PENALTIES[0]),
        _ANSWER,
        _removed("repetition_penalty"),
        _on("stateful", "phi-negative", prompts=("Hi", "1, 2,"), repetition_penalty=0.6, min_p=0.3),
    ),
    KnownFault(
        "beam-heuristic-is-a-step-behind",
        lambda case: (
            case.has_beams and case.options.get("stop_criteria", "HEURISTIC") == "HEURISTIC"
        ),
        _ANSWER,
        lambda case: [case.but(stop_criteria="NEVER")],
        _on("paged", "phi-negative", prompts=(ALPHABET,), length_penalty=2.0, eos_token_id=36),
    ),
    KnownFault(
        "snapkv-window-reaches-the-kept-start",
        lambda case: case.scheduler.get("use_cache_eviction"),
        "^error at generate(?s:.*)new_scores_size >= num_snapkv_scores",
        _unevicted,
        _on("paged", prompts=(ALPHABET[:33],), use_cache_eviction=True),
    ),
    KnownFault(
        "snapkv-counts-proposed-tokens",
        lambda case: case.scheduler.get("use_cache_eviction") and case.is_fast,
        "^error at generate(?s:.*)may not be larger than the configured SnapKV window",
        _unevicted,
        _on("good-draft", use_cache_eviction=True),
    ),
    KnownFault(
        "preempted-beams-crash",
        lambda case: case.has_beams and case.scheduler.get("dynamic_split_fuse") is False,
        "^crash at generate.*SIGSEGV",
        lambda case: [replace(case, scheduler=case.scheduler | {"num_kv_blocks": 64})],
    ),
    # Faults of earlier releases.
    KnownFault(
        "top-p-comes-before-top-k",
        lambda case: case.is_sampled and {"top_k", "top_p"} <= case.options.keys(),
        _ANSWER,
        _removed("top_p"),
        _on("paged", entry="draws", top_k=3, top_p=0.6),
    ),
    KnownFault(
        "end-token-zero-is-refused",
        lambda case: case.keywords and case.options.get("eos_token_id") == 0,
        "^error at generate(?s:.*)must contain 'eos_token_id'",
        lambda case: [replace(case, keywords=False)],
        _on("paged", keywords=True, eos_token_id=0),
    ),
    KnownFault(
        "lookup-reads-before-a-short-prompt",
        lambda case: case.options.get("max_ngram_size", 0) > min(map(len, case.prompts or [""])),
        "^crash at generate",
        lambda case: [case.but(max_ngram_size=1)],
        _on("prompt-lookup", max_ngram_size=200),
    ),
    KnownFault(
        "paged-vlm-forgets-the-prompt",
        lambda case: case.pipeline == "vlm" and case.backend == "paged",
        _ANSWER,
        _prompt_forgotten,
        _on("paged", "llava", repetition_penalty=0.6),
    ),
    KnownFault(
        "whisper-takes-any-token-for-a-language",
        lambda case: case.pipeline == "whisper" and not case.has("language"),
        _ANSWER,
        lambda case: [case.but(language="<|en|>")],
        _on("default", "whisper-random"),
    ),
    KnownFault(
        "transformers-suppresses-nothing-after-a-prompt",
        lambda case: case.has("begin_suppress_tokens") and case.has("initial_prompt", "hotwords"),
        _ANSWER,
        _removed("begin_suppress_tokens"),
        _on(
            "default",
            "whisper-random",
            language="<|en|>",
            initial_prompt="the inner ear",
            begin_suppress_tokens=["@0"],
        ),
    ),
    KnownFault(
        "lora-misses-an-unnamed-head",
        lambda case: case.model == "llama-lora-head",
        _ANSWER,
        lambda case: [replace(case, model="llama")],
        _on("stateful", "llama-lora-head", prompts=(ALPHABET,)),
    ),
    KnownFault(
        "transformers-ends-beams-with-its-first-end-token",
        lambda case: case.has_beams and case.has("stop_token_ids", "eos_token_id"),
        "^mismatch of tokens",
        _removed("stop_token_ids", "eos_token_id"),
        _on("paged", num_beams=3, length_penalty=0.0, stop_token_ids=["@2"]),
    ),
    KnownFault(
        "min-new-tokens-zeroes-the-logit",
        lambda case: case.has("min_new_tokens") and not case.has_beams,
        _ANSWER,
        _imitated(banned_score=0),
        _on("paged", "phi-negative", min_new_tokens=4),
    ),
    KnownFault(
        "stop-token-masked-too-long",
        lambda case: case.has("min_new_tokens") and not case.has_beams,
        _ANSWER,
        _removed("min_new_tokens"),
    ),
    KnownFault(
        "draft-model-runs-past-the-grammar",
        lambda case: case.has_draft and case.has("structured_output_config"),
        _GRAMMAR_HAS_ENDED,
        _removed("structured_output_config"),
        _on(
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
        _ANSWER,
        _removed("do_sample"),
        _on("prompt-lookup", prompts=(ALPHABET,), top_k=3),
    ),
    KnownFault(
        "lookup-starts-inside-a-split-prompt",
        lambda case: case.backend == "prompt-lookup" and "max_num_batched_tokens" in case.scheduler,
        _ANSWER,
        _unscheduled,
        _on("prompt-lookup", max_num_batched_tokens=5),
    ),
    KnownFault(
        "paged-lora-skips-the-head",
        lambda case: case.model == "llama-lora-head" and case.backend != "stateful",
        _ANSWER,
        lambda case: [replace(case, model="llama")],
        _on("paged", "llama-lora-head"),
    ),
    KnownFault(
        "vlm-that-does-not-fit-answers-nothing",
        lambda case: case.pipeline == "vlm" and 0 < case.scheduler.get("num_kv_blocks", 0) < 16,
        "^mismatch",
        _unscheduled,
        _on("paged", "llava", picture=(128, 128), num_kv_blocks=1),
    ),
    KnownFault(
        "stateless-whisper-beams",
        lambda case: case.pipeline == "whisper" and case.has_beams,
        _ANSWER,
        _removed("num_beams"),
    ),
)
