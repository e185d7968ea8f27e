"""Each key of the model's generation_config.json: GenAI has read it, and applies it."""

import pytest

from genai_compat.compare import assert_differs, note
from genai_compat.compare.mismatch import Mismatch
from genai_compat.models.settings import BEAMS, SAMPLING, own_settings
from genai_compat.results.format import Fault
from genai_compat.samples.audio import clip
from genai_compat.samples.questions import QUESTIONS
from genai_compat.samples.texts import repeating_text
from genai_compat.subjects import SpeechRequest, TokenRequest

TOKENS = 12
ENDINGS = {"eos_token_id", "stop_strings"}
# GenAI's Whisper has these two as arguments of `generate`, and no `forced_decoder_ids`.
WHISPER_PROMPT = {"forced_decoder_ids", "language", "task"}


def keys(question):
    return {key: key for key in own_settings(question.source.generation_config)}


def whisper_prompt(question):
    """Plain transformers looks in config.json too."""
    source = question.source
    named = (
        WHISPER_PROMPT.intersection(keys(question)) or {"forced_decoder_ids"} & source.config.keys()
    )
    return {key: key for key in sorted(named)}


def plain_keys(question):
    return {key: key for key in keys(question) if key not in WHISPER_PROMPT}


def require_read(subject, backend, key, value):
    """False for a key that neither library reads."""
    note(case=key, setting=key, word="honoured")
    read = subject.genai_settings([key], backend)
    if key not in read and subject.recipe.pipeline != "whisper" and subject.unknown_settings([key]):
        note(word="read by neither library")
        return False
    if key not in read:
        raise ignored(f"GenAI has no such setting; the model asks for {value!r}")
    if not is_same(value, read[key]):
        raise ignored(f"GenAI reads {read[key]!r}; the model asks for {value!r}")
    return True


def ignored(how):
    return Mismatch(how, Fault.RUNTIME, output=how)


def is_same(value, read):
    if isinstance(read, set):
        return read == set(value if isinstance(value, list) else [value])
    return read == (pytest.approx(value) if isinstance(read, float) else value)


def require_no_lone_ngram_ban(key, settings):
    """For a model whose answer cannot be led to repeat itself."""
    if key == "no_repeat_ngram_size" and "num_beams" not in settings:
        raise ignored("GenAI applies it only in beam search")


@pytest.mark.tries("generation config", "llm")
@pytest.mark.each("key", keys)
def test_setting(llm, backend, settings, key, question, compare, is_exact):
    """With the other keys dropped, on prompts that provoke this one."""
    if not require_read(llm, backend, key, settings[key]) or key in SAMPLING | ENDINGS:
        return
    # A beam search cannot be followed token by token, which drift needs.
    kept = {key, *ENDINGS, *(BEAMS if is_exact else ())} - (set() if is_exact else BEAMS)
    dropped = sorted(settings.keys() - kept)
    most = TOKENS + settings.get("min_new_tokens", 0) * (key == "min_new_tokens")
    room = max(length.tokens for length in question.lengths) - most
    texts = (repeating_text(settings.get("no_repeat_ngram_size", 4)), QUESTIONS[0])
    prompts = [llm.tokenizer.faithful_tokens(text, add_special_tokens=True) for text in texts]
    requests = [TokenRequest(prompt[-room:], most, dropped) for prompt in prompts]
    compare([(each, llm.genai_from_tokens(each, backend)) for each in requests], most)
    plain = [TokenRequest(each.prompt, most, sorted({*dropped, key})) for each in requests]
    if key not in BEAMS and texts_of(llm, plain) == texts_of(llm, requests):
        require_no_lone_ngram_ban(key, settings)
        note(word="read, and changed no answer here")


def texts_of(llm, requests):
    return [llm.reference(request)[0].text for request in requests]


@pytest.mark.tries("generation config", "vlm", "whisper")
@pytest.mark.each("key", plain_keys)
def test_setting_is_read(subject, backend, settings, key):
    """The other tests of these models run with all of its keys applied."""
    if require_read(subject, backend, key, settings[key]):
        require_no_lone_ngram_ban(key, settings)


@pytest.mark.tries("generation config", "whisper")
@pytest.mark.each("key", whisper_prompt)
def test_language_and_task(whisper, backend, key, compare):
    """A forced language shows on speech in another one, and a forced task on any but English."""
    note(case=key, setting=key, word="honoured")
    note(remedy="Give generate the model's language and task, such as language='<|de|>'.")
    requests = [SpeechRequest(clip(name)) for name in ("weather", "german")]
    assert_differs(*map(whisper.reference, requests))
    compare([(each, whisper.genai(each, backend)) for each in requests])
