"""The pictures of results, made fit for the page."""

import base64
import io
from collections import Counter
from collections.abc import Iterable

from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from genai_compat.report.causes import signature
from genai_compat.results.format import LONGEST_PICTURE_SIDE, Outcome, Pictures, Record

MOST_BYTES = 4_000_000


def addresses(tests: Iterable[Record]) -> dict[bytes, str]:
    """The `data:` address of each PNG that the page has room for. Empty where it is no PNG."""
    found: dict[bytes, str] = {}
    size = 0
    for pictures in _by_importance(tests):
        if size >= MOST_BYTES:
            break
        for png in pngs_of(pictures):
            if png not in found:
                found[png] = _address(png)
                size += len(found[png])
    return found


def pngs_of(pictures: Pictures) -> tuple[bytes, bytes, bytes]:
    return pictures.expected, pictures.actual, pictures.difference


def _by_importance(tests: Iterable[Record]) -> list[Pictures]:
    """Each cause gets its first pictures before any gets more, and failures before known issues."""
    seen: Counter[tuple[str, str]] = Counter()
    ranked = []
    for test in tests:
        if test.pictures:
            seen[cause := signature(test)] += 1
            ranked.append(((seen[cause] > 1, test.outcome is Outcome.KNOWN), test.pictures))
    return [pictures for _, pictures in sorted(ranked, key=lambda item: item[0])]


def _address(png: bytes) -> str:
    """Only the pixels are kept, so nothing else that the file holds reaches a browser."""
    try:
        picture = PngImageFile(io.BytesIO(png))
        if max(picture.size) > LONGEST_PICTURE_SIDE:
            return ""
        pixels = picture.convert("RGBA").tobytes()
    except (SyntaxError, OSError, ValueError):
        return ""
    clean = io.BytesIO()
    Image.frombytes("RGBA", picture.size, pixels).convert("RGB").save(clean, "PNG")
    return f"data:image/png;base64,{base64.b64encode(clean.getvalue()).decode()}"
