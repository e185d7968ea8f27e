"""Hot words, and the times of single words."""

import pytest

from genai_compat.compare import assert_close, assert_differs, assert_same_cases, assert_same_text
from genai_compat.models.real import WHISPER_TINY
from genai_compat.samples.audio import SAMPLE_RATE, clip, recording
from genai_compat.stages.backends import Backend
from genai_compat.subjects import SpeechRequest

pytestmark = pytest.mark.models(WHISPER_TINY)

STYLE = "all in lower case and with no full stops"
ENGLISH = {"language": "<|en|>", "task": "transcribe"}
SHORT = SpeechRequest(clip("weather"), **ENGLISH, max_new_tokens=24)
LONG = recording(38, train=0, weather=32)


def test_hot_words_are_a_prompt(whisper):
    prompted = whisper.reference(SHORT.but(initial_prompt=STYLE))
    assert_differs(whisper.reference(SHORT), prompted)
    assert_same_text(prompted, whisper.genai(SHORT.but(hotwords=STYLE)))
    assert_same_text(whisper.reference(SHORT), whisper.genai(SHORT))


def test_hot_words_reach_every_window(whisper):
    """`initial_prompt` reaches only the first, so the last sentence keeps its full stop."""
    texts = {
        name: whisper.genai(SpeechRequest(LONG, **ENGLISH, **{name: STYLE})).texts[0]
        for name in ("hotwords", "initial_prompt")
    }
    stops = {name: text.endswith(".") for name, text in texts.items()}
    assert_same_cases({"hotwords": False, "initial_prompt": True}, stops)


def timed_words(pipe, audio, options):
    result = pipe.generate(audio.tolist(), word_timestamps=True, **options)
    words = [(each.word, each.start_ts, each.end_ts) for each in result.words]
    ids = [token for each in result.words for token in each.token_ids]
    return {"text": result.texts[0], "words": words, "spelt": pipe.get_tokenizer().decode(ids)}


WITH_WORDS = Backend("words", {"word_timestamps": True})
HAS_WORDS = pytest.mark.requires("openvino-genai>=2026.0", reason="they came with 2026.0")


@HAS_WORDS
@pytest.mark.parametrize("options", [{}, {"return_timestamps": True}], ids=["alone", "segments"])
def test_words_spell_the_transcript(whisper, options):
    request = SpeechRequest(clip("weather"), **ENGLISH, **options)
    seen = whisper.on_shared_pipeline(
        timed_words, request.audio, request.options, backend=WITH_WORDS
    )
    text = whisper.reference(request)[0].text
    times = [time for _, start, end in seen["words"] for time in (start, end)]
    assert_same_cases(
        {"text": text, "words": text.split(), "ids": text, "in order": True},
        {
            "text": seen["text"],
            "words": [word.strip() for word, _, _ in seen["words"]],
            "ids": seen["spelt"],
            "in order": times == sorted(times) and times[-1] <= len(request.audio) / SAMPLE_RATE,
        },
    )


@HAS_WORDS
def test_words_move_with_their_speech(whisper):
    """The same words, spoken 32 s later and so in the second window, begin 32 s later."""
    early, late = (
        # The model hears these last words, "will go to the park", rightly in both.
        whisper.on_shared_pipeline(timed_words, audio, ENGLISH, backend=WITH_WORDS)["words"][-5:]
        for audio in (clip("weather"), LONG)
    )
    assert_same_cases(*({"words": [word for word, _, _ in each]} for each in (early, late)))
    # A word lasts about 0.3 s.
    assert_close([start + 32 for _, start, _ in early], [start for _, start, _ in late], 0.15)
