"""Synthesized speech, mono at 16 kHz. `speech/make.sh` made the clips."""

import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]
SAMPLE_RATE = 16_000

SCRIPTS = {
    "weather": "The weather is very nice today. We will go to the park.",
    "train": "Please tell me when the next train leaves the station.",
    "library": "My brother reads a new book every week.",
}


def clip(name: str) -> Audio:
    """One of `SCRIPTS`, or `german`, spoken."""
    with wave.open(str(Path(__file__).parent / "speech" / f"{name}.wav")) as file:
        return from_pcm(file.readframes(file.getnframes()))


def from_pcm(samples: bytes) -> Audio:
    return np.frombuffer(samples, "<i2").astype(np.float32) / np.float32(2**15)


def silence(seconds: float) -> Audio:
    """Audio in which nothing is heard."""
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def recording(seconds: float, **starts: float) -> Audio:
    """Silence of that length, with each named clip starting at its second."""
    audio = silence(seconds)
    for name, start in starts.items():
        samples, first = clip(name), round(start * SAMPLE_RATE)
        audio[first : first + len(samples)] = samples
    return audio
