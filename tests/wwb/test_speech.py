import pytest

from genai_compat.compare import assert_close, note
from genai_compat.compare.wwb import WORD_ERROR_RATES, word_error_rate
from genai_compat.models.real import WHISPER_TINY
from genai_compat.samples.audio import SCRIPTS, clip
from genai_compat.stages.backends import DEFAULT_PRECISION
from genai_compat.subjects import SpeechRequest


@pytest.mark.models(WHISPER_TINY)
def test_word_error_rate(whisper):
    options = {"language": "<|en|>", "task": "transcribe", "max_new_tokens": 24}
    requests = [SpeechRequest(clip(name), **options) for name in SCRIPTS]
    expected = [whisper.reference(request)[0].text for request in requests]
    actual = [whisper.genai(request, DEFAULT_PRECISION).texts[0] for request in requests]
    note(word_error_rate_against_script=word_error_rate(list(SCRIPTS.values()), actual))
    assert_close(0, word_error_rate(expected, actual), WORD_ERROR_RATES["fp32"])
