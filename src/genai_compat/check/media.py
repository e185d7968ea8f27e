"""The user's own pictures and speech, from the formats that Pillow and FFmpeg read."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path

import av
from PIL import Image, ImageOps

from genai_compat.check.inputs import Medium
from genai_compat.errors import BadInput

MAX_FILES = 100
MAX_MINUTES = 10
MAX_PIXELS = 50_000_000
_SAMPLE_RATE, _SAMPLE_BYTES = 16_000, 2


def read_pictures(paths: Sequence[Path]) -> list[Medium]:
    return _read(paths, _picture)


def read_audio(paths: Sequence[Path]) -> list[Medium]:
    return _read(paths, _speech)


def _read(paths: Sequence[Path], decode: Callable[[Path], bytes]) -> list[Medium]:
    files = [file for path in paths for file in _files(path)]
    if len(files) > MAX_FILES:
        raise BadInput(f"{len(files)} files are given; the limit is {MAX_FILES}.")
    return [Medium(file.name, decode(file)) for file in files]


def _files(path: Path) -> list[Path]:
    """A folder stands for the files in it, but for those that a file manager leaves there."""
    found = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    files = [file for file in found if file.is_file() and file.name.lower() != "thumbs.db"]
    if not files:
        raise BadInput(f"{path} is neither a file nor a folder of files.")
    return files


def _picture(path: Path) -> bytes:
    png = io.BytesIO()
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise BadInput(f"{path} has more than the limit of {MAX_PIXELS:,} pixels.")
            # A camera stores a picture unturned, and notes which way is up.
            ImageOps.exif_transpose(image).convert("RGB").save(png, "PNG", compress_level=1)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise BadInput(f"Cannot read {path} as a picture: {error}.") from None
    return png.getvalue()


def _speech(path: Path) -> bytes:
    samples, resampler = bytearray(), av.AudioResampler("s16", "mono", _SAMPLE_RATE)

    def add(frame: av.AudioFrame | None) -> None:
        for mono in resampler.resample(frame):
            samples.extend(bytes(mono.planes[0])[: mono.samples * _SAMPLE_BYTES])
        if len(samples) > MAX_MINUTES * 60 * _SAMPLE_RATE * _SAMPLE_BYTES:
            raise BadInput(f"{path} is longer than the limit of {MAX_MINUTES} minutes.")

    try:
        # A playlist could otherwise make FFmpeg fetch from the network.
        with av.open(str(path.absolute()), options={"protocol_whitelist": "file"}) as container:
            for frame in container.decode(audio=0) if container.streams.audio else ():
                add(frame)
        add(None)
    except (av.FFmpegError, ValueError) as error:
        raise BadInput(f"Cannot read {path} as audio: {error}.") from None
    if not samples:
        raise BadInput(f"{path} holds no sound.")
    return bytes(samples)
