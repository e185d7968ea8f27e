"""Comparing generated pictures and videos, pixel by pixel."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from genai_compat.compare import evidence
from genai_compat.compare.drift import SLACK
from genai_compat.compare.mismatch import Mismatch, fault_by
from genai_compat.compare.rows import no_evidence
from genai_compat.results.format import LONGEST_PICTURE_SIDE, Fault, Pictures

Pixels = NDArray[np.int16]
"""Levels from 0 to 255. The axes are picture, frame (of a video), row, column and colour."""

MARGIN = 1
"""diffusers rounds a level, and GenAI truncates it."""
VISIBLE = 4
"""What a change to a request must move a level by, so that ignoring it cannot pass the margin."""
_QUOTED = 12


@dataclass(frozen=True)
class ReferencePictures:
    """Pictures by diffusers, with the means to ask optimum where a difference comes from."""

    pixels: Pixels
    second_opinion: Callable[[], Pixels] | None = None


def assert_same_pictures(
    reference: ReferencePictures, actual: Pixels, tolerance: float = MARGIN
) -> None:
    """The two have one shape, and no level of any pixel differs by more than the tolerance."""
    expected = reference.pixels
    if not expected.size or np.ptp(expected) < VISIBLE:
        raise no_evidence("the reference is blank.")
    evidence.current().compared = True
    if actual.shape != expected.shape:
        summary = f"The shape is {actual.shape}, not {expected.shape}"
        raise Mismatch(summary, Fault.RUNTIME, output=actual.shape)
    errors = np.abs(expected - actual)
    evidence.note(largest_error=int(errors.max()))
    if errors.max() <= tolerance:
        return

    def agree(left: Pixels, right: Pixels) -> bool:
        return left.shape == right.shape and bool(np.abs(left - right).max() <= tolerance)

    # A known issue quotes these. One level, by which CPUs may differ, is within its tolerance.
    places = np.random.RandomState(0).randint(actual.size, size=_QUOTED)
    raise Mismatch(
        f"The pictures differ by up to {errors.max()} of 255, and in "
        f"{(errors > tolerance).mean():.1%} of their values by more than {tolerance:g}",
        fault_by(reference.second_opinion, agree, expected, actual),
        output=f"{actual.shape} pixels",
        scores=(actual.ravel()[places] / 255).tolist(),
        pictures=shown(expected, actual),
    )


def assert_pictures_within_rounding(
    pairs: Sequence[tuple[ReferencePictures, Pixels]], rounded: Sequence[Pixels]
) -> None:
    """On average, GenAI's levels are about as near to those of f32 as the rounded model's are."""
    for reference, actual in pairs:
        assert_same_pictures(reference, actual, tolerance=255)
    expected = [reference.pixels for reference, _ in pairs]
    errors = np.abs(np.subtract(expected, [actual for _, actual in pairs]))
    drift, limit = errors.mean(), MARGIN + SLACK * np.abs(np.subtract(expected, rounded)).mean()
    evidence.note(drift=drift if errors.max() > MARGIN else 0, limit=limit)
    if drift > limit:
        reference, actual = pairs[errors.reshape(len(pairs), -1).mean(1).argmax()]
        raise Mismatch(
            f"The levels differ by {drift:.2g} of 255 on average; rounding explains {limit:.2g}",
            Fault.UNDETERMINED,
            output=f"{actual.shape} pixels",
            pictures=shown(reference.pixels, actual),
        )


def assert_pictures_differ(plain: ReferencePictures, changed: ReferencePictures) -> None:
    """An option or an input that leaves the reference as it was would go untested."""
    before, after = plain.pixels, changed.pixels
    if before.shape == after.shape and (most := np.abs(before - after).max()) < VISIBLE:
        raise no_evidence(f"the change moves the reference by only {most} of 255.")


def shown(expected: Pixels, actual: Pixels) -> Pictures:
    """The picture, or the frame, with the largest error."""
    errors = np.abs(expected - actual).max(-1)
    place = np.unravel_index(errors.argmax(), errors.shape)[:-2]
    axes = zip(("picture",) if len(place) == 1 else ("video", "frame"), place, strict=True)
    which = ", ".join(f"{name} {index + 1}" for name, index in axes).capitalize()
    return Pictures(
        expected=_png(expected[place]),
        actual=_png(actual[place]),
        difference=_png(errors[place] * (255 / errors.max())),
        caption=f"{which}. White is an error of {errors.max()} of 255.",
    )


def _png(levels: NDArray[np.generic]) -> bytes:
    image, file = Image.fromarray(levels.astype(np.uint8)), io.BytesIO()
    image.thumbnail((LONGEST_PICTURE_SIDE, LONGEST_PICTURE_SIDE))
    image.save(file, "PNG")
    return file.getvalue()
