"""Whisper's transcripts, with no language or task given, as a user gets them."""

import numpy as np
import pytest

from genai_compat.compare import note
from genai_compat.models.settings import NEUTRAL
from genai_compat.samples.audio import SAMPLE_RATE, clip, from_pcm, recording
from genai_compat.subjects import SpeechRequest

WINDOW = 30 * SAMPLE_RATE
CLIPS = ("weather", "library", "german")


def speech(question):
    own = [from_pcm(each.content) for each in question.inputs.audio]
    return {"yours": own} if own else {"clips": [clip(name) for name in CLIPS]}


@pytest.mark.tries("speech", "whisper")
@pytest.mark.as_used
@pytest.mark.each("recordings", speech)
def test_transcripts(whisper, backend, recordings, question, settings, compare, is_exact):
    note(case=f"{len(recordings)} {'of yours' if question.inputs.audio else 'clips'}")
    requests = [SpeechRequest(audio) for audio in recordings]
    if not is_exact:
        # PyTorch can follow a transcript only within one window, one beam and no timestamps.
        options = {
            key: NEUTRAL[key] for key in settings.keys() & {"num_beams", "return_timestamps"}
        }
        parts = [np.array_split(audio, -(-len(audio) // WINDOW)) for audio in recordings]
        requests = [SpeechRequest(part, **options) for each in parts for part in each]
    compare([(each, whisper.genai(each, backend)) for each in requests])


@pytest.mark.tries("speech of 45 s", "whisper")
@pytest.mark.when(lambda question: question.uncompressed)
def test_long_speech(whisper, backend, compare):
    """One sentence runs across the end of the first window."""
    request = SpeechRequest(recording(45, weather=1, train=28, library=40))
    compare([(request, whisper.genai(request, backend))])
