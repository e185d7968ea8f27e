"""Known faults in which GenAI takes a bad request, or refuses a good one."""

from msgspec.structs import replace

from genai_compat.pipelines.searching import KnownFault
from genai_compat.space.case import Case
from genai_compat.space.known_faults.terms import example, removed

_ACCEPTED = "^mismatch of refusal"


def _negative_counts(case: Case) -> list[str]:
    return [name for name, value in case.options.items() if value == -1 and isinstance(value, int)]


FAULTS: tuple[KnownFault[Case], ...] = (
    KnownFault(
        "paged-attention-checks-an-overridden-max-length",
        lambda case: (
            case.backend != "stateful" and {"max_length", "max_new_tokens"} <= {*case.options}
        ),
        "^error at generate(?s:.*)'max_length' must be greater",
        removed("max_length"),
        example("paged", max_new_tokens=6, max_length=5),
    ),
    KnownFault(
        "unknown-keyword-is-ignored",
        lambda case: case.keywords and "max_new_token" in case.options,
        _ACCEPTED,
        removed("max_new_token"),
        example("paged", keywords=True, max_new_token=5),
    ),
    KnownFault(
        "negative-keyword-becomes-huge",
        lambda case: case.keywords and _negative_counts(case),
        _ACCEPTED,
        lambda case: [case.but(**dict.fromkeys(_negative_counts(case), 1))],
        example("paged", keywords=True, max_new_tokens=-1),
    ),
    KnownFault(
        "zero-beams-are-accepted",
        lambda case: case.options.get("num_beams") == 0,
        _ACCEPTED,
        removed("num_beams"),
        example("paged", num_beams=0),
    ),
    KnownFault(
        "zero-beam-groups-crash",
        lambda case: case.options.get("num_beam_groups") == 0,
        "^crash at generate.*arithmetic fault",
        removed("num_beam_groups"),
        example("paged", num_beams=2, num_beam_groups=0),
    ),
    KnownFault(
        "stateful-batch-answers-an-empty-prompt",
        lambda case: case.backend == "stateful" and "" in case.prompts[1:],
        _ACCEPTED,
        lambda case: [replace(case, prompts=tuple(filter(None, case.prompts)))],
        example("stateful", prompts=("Hi", "")),
    ),
    KnownFault(
        "stateful-attention-refuses-echo",
        lambda case: case.backend == "stateful" and case.has("echo"),
        "^error at generate(?s:.*)Echo is not supported",
        removed("echo"),
        example("stateful", echo=True),
    ),
    # Faults of earlier releases.
    KnownFault(
        "end-token-zero-is-refused",
        lambda case: case.keywords and case.options.get("eos_token_id") == 0,
        "^error at generate(?s:.*)must contain 'eos_token_id'",
        lambda case: [replace(case, keywords=False)],
        example("paged", keywords=True, eos_token_id=0),
    ),
)
