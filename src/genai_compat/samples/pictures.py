"""Pictures made from a seed: waves of colour, different in each channel and each direction."""

import numpy as np
from numpy.typing import NDArray

from genai_compat.models.tiny_vlms import IMAGE_SIZE

Picture = NDArray[np.uint8]


def picture(seed: int, height: int = IMAGE_SIZE, width: int = IMAGE_SIZE) -> Picture:
    """An RGB picture with content, which each seed gives differently."""
    down, across, phase = np.random.RandomState(seed).uniform(-9, 9, (3, 3))
    rows, columns = np.mgrid[0:height, 0:width]
    waves = np.sin(rows[..., None] / height * down + columns[..., None] / width * across + phase)
    return np.asarray(np.round(127.5 + 120 * waves), np.uint8)


def flat_picture(height: int, width: int) -> Picture:
    """One colour, which every way of resizing leaves as it is."""
    return np.full((height, width, 3), (200, 90, 30), np.uint8)


def video(seed: int, frames: int = 4) -> Picture:
    """A picture for each frame."""
    return np.stack([picture(seed + frame) for frame in range(frames)])
