"""Known faults of beam search."""

from genai_compat.pipelines.searching import KnownFault
from genai_compat.space.case import Case
from genai_compat.space.fields import ALPHABET
from genai_compat.space.known_faults.terms import ANSWER, example, ignored, removed


def _one_step_longer(case: Case) -> list[Case]:
    limit = "max_new_tokens" if "max_new_tokens" in case.options else "max_length"
    return [case.imitating(**{limit: case.options[limit] + 1})]


FAULTS: tuple[KnownFault[Case], ...] = (
    KnownFault(
        "beams-ignore-min-new-tokens",
        lambda case: case.has_beams and case.has("min_new_tokens"),
        ANSWER,
        ignored("min_new_tokens"),
    ),
    KnownFault(
        "beams-ignore-ignore-eos",
        lambda case: case.has_beams and case.has("ignore_eos"),
        ANSWER,
        ignored("ignore_eos"),
        example("paged", num_beams=3, ignore_eos=True),
    ),
    KnownFault(
        "beams-ignore-the-grammar",
        lambda case: case.has_beams and case.has("structured_output_config"),
        ANSWER,
        ignored("structured_output_config"),
        example("paged", num_beams=3, structured_output_config={"regex": "[a-z]{4,9}"}),
    ),
    KnownFault(
        "stop-string-cuts-other-beams",
        lambda case: case.has_beams and case.has("stop_strings"),
        "^mismatch|^crash|^timeout|^error(?s:.*)(m_generated_ids|sequence_group|block_manager|scheduler)",
        removed("stop_strings"),
        example("paged", num_beams=3, stop_strings=["@0:1"]),
    ),
    KnownFault(
        "beams-that-reach-the-limit-last-are-dropped",
        lambda case: case.has_beams and case.options.get("stop_criteria") == "EARLY",
        ANSWER,
        _one_step_longer,
        example(
            "paged",
            "phi-negative",
            entry="strings",
            apply_chat_template=True,
            max_new_tokens=4,
            stop_token_ids=[36],
            stop_criteria="EARLY",
        ),
    ),
    KnownFault(
        "beam-heuristic-is-a-step-behind",
        lambda case: (
            case.has_beams and case.options.get("stop_criteria", "HEURISTIC") == "HEURISTIC"
        ),
        ANSWER,
        lambda case: [case.but(stop_criteria="NEVER")],
        example("paged", "phi-negative", prompts=(ALPHABET,), length_penalty=2.0, eos_token_id=36),
    ),
    # Faults of earlier releases.
    KnownFault(
        "transformers-ends-beams-with-its-first-end-token",
        lambda case: case.has_beams and case.has("stop_token_ids", "eos_token_id"),
        "^mismatch of (tokens|text)",
        removed("stop_token_ids", "eos_token_id"),
        example("paged", num_beams=3, length_penalty=0.0, stop_token_ids=["@2"]),
    ),
)
