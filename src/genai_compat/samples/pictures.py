"""Pictures made from a seed: waves of colour, different in each channel and each direction."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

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


def scene(seed: int, height: int, width: int) -> Picture:
    """A house, a sun and a written sign: edges and places that a model can tell apart."""
    random = np.random.RandomState(seed)
    sky, wall = (tuple(map(int, random.randint(60, 250, 3))) for _ in range(2))
    image = Image.new("RGB", (120, 120), sky)
    draw, left = ImageDraw.Draw(image), int(random.randint(5, 60))
    draw.rectangle((0, 90, 120, 120), "green")
    draw.rectangle((left, 55, left + 45, 95), wall, "black")
    draw.polygon([(left - 4, 55), (left + 22, 30), (left + 49, 55)], "darkred")
    draw.ellipse((95 - left, 5, 115 - left, 25), "yellow")
    draw.text((10, 100), f"HOUSE {seed + 12}", "white")
    return np.asarray(image.resize((width, height)))


def mask(height: int, width: int, channels: int = 3) -> Picture:
    """White where inpainting is to paint: a box that is off centre, with edges at odd places."""
    pixels = np.zeros((height, width, channels), np.uint8)
    pixels[height // 8 + 1 : height // 2 + 5, width // 4 + 1 : width - 3] = 255
    return pixels
