"""Who What Benchmark metrics: how far do the answers move?"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from rapidfuzz.distance import Levenshtein

from genai_compat.compare import evidence
from genai_compat.compare.mismatch import Mismatch
from genai_compat.compare.rows import no_evidence
from genai_compat.compare.tokens import first_difference
from genai_compat.results.format import Fault

_WORST_KEPT = 3


@dataclass(frozen=True)
class EmbeddedAnswer:
    text: str
    tokens: Sequence[object]
    embedding: Sequence[float]


@dataclass(frozen=True)
class Score:
    """One answer against its reference."""

    expected: str
    actual: str
    similarity: float
    fdt: int
    """First divergent token: the length of the common prefix."""
    sdt: int
    """Sum of divergent tokens: the edit distance."""
    fdt_norm: float
    sdt_norm: float


@dataclass(frozen=True)
class Thresholds:
    """The least similarity and `fdt_norm`, and the most `sdt_norm`, that still pass."""

    similarity: float
    fdt_norm: float
    sdt_norm: float


UNMOVED = Thresholds(similarity=0.999, fdt_norm=1.0, sdt_norm=0.0)
THRESHOLDS = {
    "fp32": Thresholds(similarity=0.85, fdt_norm=0.5, sdt_norm=0.4),
    "int8": Thresholds(similarity=0.75, fdt_norm=0.25, sdt_norm=0.6),
    "int4": Thresholds(similarity=0.6, fdt_norm=0.03, sdt_norm=0.9),
}
"""By weight format, at GenAI's default precision. docs/wwb.md has the measurements behind them."""
WORD_ERROR_RATES = {"fp32": 0.1, "int8": 0.15, "int4": 0.3}


def score(expected: EmbeddedAnswer, actual: EmbeddedAnswer) -> Score:
    """The metrics of one answer against its reference."""
    longer = max(len(expected.tokens), len(actual.tokens))
    parting = first_difference(expected.tokens, actual.tokens)
    fdt = longer if parting is None else parting
    sdt = Levenshtein.distance(expected.tokens, actual.tokens)
    cosine = float(np.dot(expected.embedding, actual.embedding))
    # The start of an answer embeds much like the whole, so a cosine alone would forgive a cut.
    kept = min(1.0, len(actual.tokens) / len(expected.tokens)) if expected.tokens else not longer
    return Score(
        expected=expected.text,
        actual=actual.text,
        similarity=cosine * kept,
        fdt=fdt,
        sdt=sdt,
        fdt_norm=fdt / longer if longer else 1.0,
        sdt_norm=sdt / longer if longer else 0.0,
    )


def letter_counts(text: str) -> list[float]:
    """A unit vector of how often each byte occurs, with a place of its own for the empty text."""
    counts = np.bincount(list(text.encode()) or [256], minlength=257)
    return list((counts / np.linalg.norm(counts)).tolist())


def assert_within(scores: Sequence[Score], thresholds: Thresholds) -> None:
    """The means meet the thresholds. They and the worst answers go into the test's record."""
    if not any(one.expected for one in scores):
        raise no_evidence("the reference is empty.")
    evidence.current().compared = True
    names = ("similarity", "fdt", "sdt", "fdt_norm", "sdt_norm")
    means = {name: fmean(getattr(one, name) for one in scores) for name in names}
    moved = sorted((one for one in scores if one.sdt), key=lambda one: one.similarity)
    worst = [f"{one.expected!r} became {one.actual!r}" for one in moved[:_WORST_KEPT]]
    evidence.note(**{name: round(mean, 4) for name, mean in means.items()})
    evidence.note(**{f"worst_{rank}": text for rank, text in enumerate(worst, 1)})
    met = {
        "similarity": means["similarity"] >= thresholds.similarity,
        "fdt_norm": means["fdt_norm"] >= thresholds.fdt_norm,
        "sdt_norm": means["sdt_norm"] <= thresholds.sdt_norm,
    }
    missed = [
        f"{name} is {round(means[name], 4)} against a threshold of {getattr(thresholds, name)}"
        for name, is_met in met.items()
        if not is_met
    ]
    # The good answers would carry an empty one over the thresholds.
    if empty := sum(bool(one.expected.strip()) and not one.actual.strip() for one in scores):
        missed.append(f"{empty} of {len(scores)} answers are empty")
    if missed:
        raise Mismatch(
            "\n  ".join(["; ".join(missed), *worst]),
            Fault.UNDETERMINED,
            output=[one.actual for one in scores],
        )


def word_error_rate(expected: Sequence[str], actual: Sequence[str]) -> float:
    """Word edits over reference words, across all the texts; case and punctuation do not count."""
    pairs = [(_words(left), _words(right)) for left, right in zip(expected, actual, strict=True)]
    edits = sum(Levenshtein.distance(left, right) for left, right in pairs)
    words = sum(len(left) for left, _ in pairs)
    if not words:
        raise no_evidence("the reference has no words.")
    return edits / words


def _words(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.casefold())
