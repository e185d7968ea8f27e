"""How the entries of matrices/known_issues/image.toml show in generated cases.

Each is told by taking its trigger out of the case. The suite has a test of its own for each.
"""

from collections.abc import Callable

from msgspec.structs import replace

from genai_compat.models.tiny_diffusion import SIDE
from genai_compat.pipelines.diffusion.case import PictureCase
from genai_compat.pipelines.diffusion.subject import PROMPT
from genai_compat.pipelines.searching import KnownFault

Condition = Callable[[PictureCase], object]
_MISMATCH = "^mismatch of values: The pictures differ"
_UNEQUAL_BATCHES = "Shapes for current|Batch size 1|target shape|roi_end|minusOneCount"
_WITH_T5 = ("sd3", "flux", "ltx")
_CLIP_TOKENS, _T5_TOKENS = 75, 16


def _removing(
    name: str, *triggers: str, where: Condition = lambda _: True, symptom: str = _MISMATCH
) -> KnownFault[PictureCase]:
    """A fault that needs one of these options or settings."""
    return KnownFault(
        name,
        lambda case: where(case) and case.without(*triggers) != case,
        symptom,
        lambda case: [case.without(*triggers)],
    )


def _rescheduling(name: str, where: Condition, symptom: str = _MISMATCH) -> KnownFault[PictureCase]:
    """A fault of one scheduler."""
    return KnownFault(name, where, symptom, lambda case: [replace(case, scheduler="", settings=())])


def _rewording(name: str, reworded: Callable[[PictureCase, str], str]) -> KnownFault[PictureCase]:
    """A fault that needs some prompt to be as `reworded` would not leave it."""

    def changed(case: PictureCase) -> PictureCase:
        texts = {"prompt": PROMPT} | {k: v for k, v in case.options.items() if isinstance(v, str)}
        new = {name: reworded(case, text) for name, text in texts.items()}
        return case.but(**{name: text for name, text in new.items() if text != texts[name]})

    return KnownFault(name, lambda case: changed(case) != case, _MISMATCH, lambda c: [changed(c)])


def _fitting(case: PictureCase, text: str) -> str:
    """No tiny tokenizer makes more tokens than there are characters, but for one at T5's start."""
    has_t5 = case.model in _WITH_T5
    room = case.options.get("max_sequence_length", _T5_TOKENS) - 2 if has_t5 else _CLIP_TOKENS
    return text[: max(0, min(room, _CLIP_TOKENS))]


def _without_bangs(case: PictureCase, text: str) -> str:
    return text.replace("!", "?") if case.model in ("sdxl", "sd3") else text


def _evenly_spaced(case: PictureCase, text: str) -> str:
    return " ".join(text.split()) if case.model in _WITH_T5 else text


def _is_sdxl(case: PictureCase) -> bool:
    return case.model == "sdxl"


def _squared(case: PictureCase) -> PictureCase:
    return case.but(width=case.options.get("height", SIDE))


KNOWN_FAULTS = (
    _rewording("long-prompt-loses-its-end-token", _fitting),
    _rewording("clip-pad-token-in-a-prompt", _without_bangs),
    _rewording("metaspace-comes-before-whitespace-split", _evenly_spaced),
    _removing("sdxl-swaps-its-prompts", "prompt_2", "negative_prompt_2", where=_is_sdxl),
    KnownFault(
        "sdxl-swaps-height-and-width",
        lambda case: (
            _is_sdxl(case) and case.options.get("height", SIDE) != case.options.get("width", SIDE)
        ),
        _MISMATCH,
        lambda case: [_squared(case)],
    ),
    _removing(
        "several-pictures-from-one-are-refused",
        "num_images_per_prompt",
        where=lambda case: case.pictures,
        symptom=f"^error at generate(?s:.*)({_UNEQUAL_BATCHES})",
    ),
    _removing(
        "several-pictures-from-one-are-refused",
        "num_images_per_prompt",
        where=lambda c: (
            (c.model, c.pictures) == ("sd3", 1) and c.options.get("guidance_scale", 4) <= 1
        ),
        symptom="^crash at generate",
    ),
    _removing("second-video-has-no-prompt", "num_videos_per_prompt"),
    _removing("flux-takes-the-shift-of-flux-2", "exponential-shift"),
    _removing("flow-match-ignores-settings", "karras", "linear-shift"),
    _removing("sd3-ignores-shift-terminal", "terminal", where=lambda case: case.model == "sd3"),
    _removing("lcm-ignores-zero-snr", "zero-snr-of-noise"),
    _removing(
        "lcm-crashes-unless-it-predicts-noise",
        "v-prediction",
        "sample-prediction",
        where=lambda case: case.scheduler == "lcm",
        symptom="^crash",
    ),
    _removing("lcm-thresholding-crashes", "thresholding", symptom="^crash"),
    _rescheduling(
        "lcm-scheduler-reads-strength-differently", lambda c: c.scheduler == "lcm" and c.pictures
    ),
    _rescheduling(
        "euler-inpainting-is-not-blended",
        lambda case: case.scheduler.startswith("euler") and case.pictures == 2,
    ),
)
