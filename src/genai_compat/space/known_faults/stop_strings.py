"""Known faults of stop strings."""

import re

from msgspec.structs import replace

from genai_compat.pipelines.searching import KnownFault
from genai_compat.space.case import Case
from genai_compat.space.fields import ALPHABET, NEVER_SAID
from genai_compat.space.known_faults.terms import (
    ANSWER,
    example,
    imitated,
    proposals,
    removed,
)


def _stop_at_the_end(case: Case) -> list[Case]:
    imitation = case.imitating(unchecked_tokens=1 + proposals(case))
    # The rows of a batch take steps of different lengths.
    is_uneven = case.is_fast and len(case.prompts) > 1
    return [imitation, *[case.without("stop_strings")] * is_uneven]


def _early_stop_missed(case: Case) -> list[Case]:
    """The stop string is found late or, if the search has moved on by then, not at all."""
    last = min(proposals(case) + 1, case.options.get("max_new_tokens", 20))
    late = case.imitating(waits_for_longest_stop_and=proposals(case))
    return [late, *(case.imitating(searches_from_token=first) for first in range(1, last + 1))]


def _is_respelt(case: Case) -> bool:
    """Whether a stop string can come in more tokens than its own: by letters, or around an end."""
    has_merge = any(re.search("th|in|er", stop) for stop in case.options["stop_strings"])
    return has_merge or case.has("ignore_eos") or case.is_sampled


FAULTS: tuple[KnownFault[Case], ...] = (
    KnownFault(
        "short-stop-string-waits-for-the-longest",
        lambda case: case.has("stop_strings"),
        ANSWER,
        imitated(waits_for_longest_stop_and=0),
        example("paged", max_new_tokens=6, stop_strings=["@2:4", NEVER_SAID]),
    ),
    KnownFault(
        "stop-string-in-the-last-step-is-kept",
        lambda case: case.has("stop_strings"),
        ANSWER,
        _stop_at_the_end,
        example("paged", stop_strings=["@10:12"]),
    ),
    KnownFault(
        "stop-string-in-more-tokens-is-missed",
        lambda case: case.has("stop_strings") and (not case.is_fast or _is_respelt(case)),
        ANSWER,
        lambda case: [
            case.without("stop_strings") if case.is_fast else case.imitating(searches_last_tokens=1)
        ],
        example(
            "paged",
            "llama-terse",
            prompts=("1, 2,",),
            ignore_eos=True,
            stop_token_ids=[],
            stop_strings=["@5:9"],
        ),
    ),
    KnownFault(
        "fast-paths-miss-an-early-stop-string",
        lambda case: case.is_fast and case.has("stop_strings"),
        ANSWER,
        _early_stop_missed,
        example("good-draft", stop_strings=["@2:5"]),
    ),
    KnownFault(
        "stop-string-search-reads-before-the-answer",
        lambda case: case.is_fast and case.has("stop_strings"),
        "^error at generate(?s:.*)Cannot remove more tokens",
        removed("stop_strings"),
        # The allocator's note of a block's size, just before the tokens, reads as one of these.
        example("prompt-lookup", prompts=(ALPHABET,), stop_strings=[*"!qruv"]),
    ),
    # Where the stop string is kept, a match just before the first token removes exactly the answer.
    KnownFault(
        "stop-string-search-reads-before-the-answer",
        lambda case: (
            case.is_fast and case.has("stop_strings") and case.has("include_stop_str_in_output")
        ),
        "^mismatch of (tokens|text)(?s:.*)actual: +'<end of output>'",
        imitated(stop_strings=[""]),
    ),
    KnownFault(
        "fast-paths-stream-past-a-stop-string",
        lambda case: case.is_fast and case.entry == "stream" and case.has("stop_strings"),
        "^mismatch of chunks: .*, which ends sooner",
        lambda case: [replace(case, entry="strings")],
        example("prompt-lookup", prompts=(ALPHABET,), entry="stream", stop_strings=["@2:4"]),
    ),
    KnownFault(
        "echo-of-an-empty-answer-is-not-streamed",
        lambda case: case.entry == "stream" and case.has("echo") and case.has("stop_strings"),
        "^mismatch of chunks: The streamer got '',",
        lambda case: [replace(case, entry="strings")],
        example("paged", entry="stream", echo=True, stop_strings=["@0:1"]),
    ),
    KnownFault(
        "paged-vlm-cannot-stop-at-once",
        lambda case: (
            case.pipeline == "vlm" and case.backend != "stateful" and case.has("stop_strings")
        ),
        "^error at generate(?s:.*)Cannot remove more embeds",
        removed("stop_strings"),
        example("paged", "llava", stop_strings=["@0:1"]),
    ),
)
