"""The cases that `explore` draws for text to speech."""

from collections.abc import Iterator
from random import Random

from msgspec.structs import replace

from genai_compat.models.tiny_speech import SPEECHT5, SPEECHT5_RESIZED
from genai_compat.pipelines.searching import Space
from genai_compat.pipelines.speech.case import SpeechCase

_ROUND = 12
# The last three are changed by the normalizer, unknown to the vocabulary, and its mark of a space.
_PIECES = [*"abcdefgh  ST.,?'12\n\té", "\ufb01", "☃", "▁"]
_LONGEST = 12
# `minlenratio` stays below every `maxlenratio`, and the speech within the decoder's positions.
_SPANS = {"threshold": (0.0, 1.0), "minlenratio": (0.0, 3.0), "maxlenratio": (3.125, 12.0)}


def _draw(plain: SpeechCase, number: int) -> list[SpeechCase]:
    random = Random(number)

    def text() -> str:
        return "".join(random.choices(_PIECES, k=random.randint(0, _LONGEST)))

    def value(low: float, high: float) -> float:
        # Eighths are exact in f32, in which GenAI multiplies a ratio by the length.
        return random.choice([low, high, *[round(random.uniform(low, high) * 8) / 8] * 4])

    return [
        replace(
            plain,
            texts=tuple(text() for _ in range(random.choice([1, 1, 1, 1, 2, 3]))),
            speaker=random.randrange(100),
            options={name: value(*span) for name, span in _SPANS.items() if random.random() < 0.5},
            keywords=random.random() < 0.5,
        )
        for _ in range(_ROUND)
    ]


def _features(case: SpeechCase) -> dict[str, SpeechCase]:
    plain = SpeechCase(model=SPEECHT5.name)
    found = {
        name: replace(case, **{name: getattr(plain, name)})
        for name in ("model", "texts", "speaker", "keywords")
        if getattr(case, name) != getattr(plain, name)
    }
    for name in case.options:
        rest = {other: value for other, value in case.options.items() if other != name}
        found[name] = replace(case, options=rest)
    return found


def _shorter(case: SpeechCase) -> Iterator[SpeechCase]:
    texts = case.texts
    if len(texts) > 1:
        yield from (replace(case, texts=texts[:n] + texts[n + 1 :]) for n in range(len(texts)))
    else:
        (text,) = texts
        yield from (replace(case, texts=(text[:n] + text[n + 1 :],)) for n in range(len(text)))


SPACE = Space(
    suite="speech",
    plain_cases=[SpeechCase(model=recipe.name) for recipe in (SPEECHT5, SPEECHT5_RESIZED)],
    draw=_draw,
    features=_features,
    incidental=frozenset({"speaker"}),
    further_steps=_shorter,
)
