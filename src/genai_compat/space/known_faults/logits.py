"""Known faults of penalties, bans, sampling and adapters."""

from msgspec.structs import replace

from genai_compat.pipelines.searching import KnownFault
from genai_compat.space.case import PENALTIES, Case
from genai_compat.space.fields import ALPHABET
from genai_compat.space.known_faults.terms import (
    ANSWER,
    GRAMMAR_HAS_ENDED,
    example,
    ignored,
    imitated,
    removed,
)


def _prompt_forgotten(case: Case) -> list[Case]:
    if case.has_beams:
        return [case.without("no_repeat_ngram_size")] * case.has("no_repeat_ngram_size")
    return [case.imitating(penalised_prompt="")] * case.has("repetition_penalty")


def _has_samples(case: Case) -> bool:
    return case.is_sampled and case.sequences > 1


FAULTS: tuple[KnownFault[Case], ...] = (
    KnownFault(
        "ngram-ban-needs-beams",
        lambda case: case.has("no_repeat_ngram_size") and not case.has_beams,
        ANSWER,
        ignored("no_repeat_ngram_size"),
    ),
    KnownFault(
        "samples-share-penalties-and-grammar",
        lambda case: _has_samples(case) and case.has(*PENALTIES, "structured_output_config"),
        f"{ANSWER}|{GRAMMAR_HAS_ENDED}",
        removed("num_return_sequences"),
        example("paged", top_k=1, num_return_sequences=2, frequency_penalty=-2.0),
    ),
    KnownFault(
        "stateful-samples-share-one-cache",
        lambda case: _has_samples(case) and case.backend == "stateful",
        ANSWER,
        removed("num_return_sequences"),
        example("stateful", top_k=3, num_return_sequences=8),
    ),
    KnownFault(
        "stateful-batch-penalises-its-padding",
        lambda case: case.backend == "stateful" and case.prompts[1:] and case.has(PENALTIES[0]),
        ANSWER,
        removed("repetition_penalty"),
        example(
            "stateful", "phi-negative", prompts=("Hi", "1, 2,"), repetition_penalty=0.6, min_p=0.3
        ),
    ),
    # Faults of earlier releases.
    KnownFault(
        "top-p-comes-before-top-k",
        lambda case: case.is_sampled and {"top_k", "top_p"} <= case.options.keys(),
        ANSWER,
        removed("top_p"),
        example("paged", entry="draws", top_k=3, top_p=0.6),
    ),
    KnownFault(
        "paged-vlm-forgets-the-prompt",
        lambda case: case.pipeline == "vlm" and case.backend == "paged",
        ANSWER,
        _prompt_forgotten,
        example("paged", "llava", repetition_penalty=0.6),
    ),
    KnownFault(
        "lora-misses-an-unnamed-head",
        lambda case: case.model == "llama-lora-head",
        ANSWER,
        lambda case: [replace(case, model="llama")],
        example("stateful", "llama-lora-head", prompts=(ALPHABET,)),
    ),
    KnownFault(
        "min-new-tokens-zeroes-the-logit",
        lambda case: case.has("min_new_tokens") and not case.has_beams,
        ANSWER,
        imitated(banned_score=0),
        example("paged", "phi-negative", min_new_tokens=4),
    ),
    KnownFault(
        "stop-token-masked-too-long",
        lambda case: case.has("min_new_tokens") and not case.has_beams,
        ANSWER,
        removed("min_new_tokens"),
    ),
    KnownFault(
        "paged-lora-skips-the-head",
        lambda case: case.model == "llama-lora-head" and case.backend != "stateful",
        ANSWER,
        lambda case: [replace(case, model="llama")],
        example("paged", "llama-lora-head"),
    ),
)
