"""Known faults that only Whisper's pipeline has."""

from msgspec.structs import replace

from genai_compat.pipelines.searching import KnownFault
from genai_compat.space.case import Case
from genai_compat.space.known_faults.terms import ANSWER, example, removed

FAULTS: tuple[KnownFault[Case], ...] = (
    KnownFault(
        "whisper-refuses-very-short-audio",
        lambda case: case.speech and case.speech[1] < 0.02,
        "^error at generate(?s:.*)too short for reflect padding",
        lambda case: [replace(case, speech=("train", 0.02))],
        example("default", "whisper-random", speech=("train", 0.01)),
    ),
    KnownFault(
        "whisper-streamer-crashes-at-a-stop-string",
        lambda case: (
            case.pipeline == "whisper" and case.entry == "stream" and case.has("stop_strings")
        ),
        "^crash at generate",
        lambda case: [replace(case, entry="strings")],
        example(
            "default", "whisper-random", language="<|en|>", entry="stream", stop_strings=["@0:1"]
        ),
    ),
    # Faults of earlier releases.
    KnownFault(
        "whisper-takes-any-token-for-a-language",
        lambda case: case.pipeline == "whisper" and not case.has("language"),
        ANSWER,
        lambda case: [case.but(language="<|en|>")],
        example("default", "whisper-random"),
    ),
    KnownFault(
        "transformers-suppresses-nothing-after-a-prompt",
        lambda case: case.has("begin_suppress_tokens") and case.has("initial_prompt", "hotwords"),
        ANSWER,
        removed("begin_suppress_tokens"),
        example(
            "default",
            "whisper-random",
            language="<|en|>",
            initial_prompt="the inner ear",
            begin_suppress_tokens=["@0"],
        ),
    ),
    KnownFault(
        "whisper-beams-gain-what-is-suppressed",
        lambda case: case.pipeline == "whisper" and case.has_beams and case.has("suppress_tokens"),
        ANSWER,
        removed("suppress_tokens"),
        example(
            "default",
            "whisper-random",
            language="<|en|>",
            speech=("train", 1.1),
            hotwords="Thea",
            num_beams=3,
            suppress_tokens=["@1"],
        ),
    ),
    KnownFault(
        "stateless-whisper-beams",
        lambda case: case.pipeline == "whisper" and case.has_beams,
        ANSWER,
        removed("num_beams"),
    ),
)
