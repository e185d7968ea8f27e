"""How each known issue shows in generated cases. matrices/known_issues/ has its cause and range."""

from genai_compat.space.known_faults import (
    beams,
    fast_paths,
    logits,
    refusals,
    scheduling,
    stop_strings,
    whisper,
)

KNOWN_FAULTS = (
    *logits.FAULTS,
    *beams.FAULTS,
    *fast_paths.FAULTS,
    *stop_strings.FAULTS,
    *scheduling.FAULTS,
    *refusals.FAULTS,
    *whisper.FAULTS,
)
