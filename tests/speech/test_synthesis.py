"""Text to speech: texts, speakers, sizes of the model, and one call after another."""

from dataclasses import replace
from functools import partial

import pytest

from genai_compat.compare import assert_equal
from genai_compat.compare.refusals import assert_is_refused
from genai_compat.compare.waves import Spoken, assert_same_speech, assert_sounds_different
from genai_compat.models.tiny_speech import (
    MOST_STEPS,
    SAMPLE_RATE,
    SPEECHT5,
    SPEECHT5_RESIZED,
    SPEECHT5_THREE_FRAMES,
)
from genai_compat.pipelines.speech import calls
from genai_compat.results.format import Fault, Stage
from genai_compat.stages.backends import Backend
from genai_compat.subjects import SynthesisRequest

pytestmark = pytest.mark.models(SPEECHT5)

PLAIN = SynthesisRequest(["Good morning."])
TOO_LONG = SynthesisRequest(["word " * 40], options={"maxlenratio": 0.5})
TEXTS = {
    "one-letter": "a",
    "empty": "",
    "long": "The train to Oslo leaves at nine, and the one to Bergen an hour later.",
    "spaces": "  two   words\nand a line ",
    "unknown-characters": "Café ☃☃ ﬁne",
}
tells_sizes = pytest.mark.requires("openvino-genai>=2026.3", reason="it tells them from then")


@pytest.mark.models(SPEECHT5, SPEECHT5_RESIZED, SPEECHT5_THREE_FRAMES)
def test_speech(speech):
    assert_same_speech(speech.reference(PLAIN), speech.genai(PLAIN))


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_text(speech, text):
    request = SynthesisRequest([text], options={"maxlenratio": 2.0})
    assert_sounds_different(speech.reference(PLAIN), speech.reference(request))
    assert_same_speech(speech.reference(request), speech.genai_configured(request))


def test_speaker(speech):
    request = replace(PLAIN, speaker=2)
    assert_sounds_different(speech.reference(PLAIN), speech.reference(request))
    assert_same_speech(speech.reference(request), speech.genai(request))


def test_default_speaker_is_not_the_last_one(speech):
    """Only GenAI has a speaker of its own, so it is compared with itself."""
    request = replace(PLAIN, speaker=None)
    first = Spoken(speech.genai(request))
    assert_sounds_different(first, Spoken(speech.genai(PLAIN)))
    assert_same_speech(first, speech.genai(request))


def test_several_texts(speech):
    request = SynthesisRequest(["Good morning.", "Hi", "See you soon."])
    assert_same_speech(speech.reference(request), speech.genai(request))


def test_one_call_after_another(speech):
    for request in (PLAIN, SynthesisRequest(["Hi"], speaker=3), PLAIN):
        assert_same_speech(speech.reference(request), speech.genai(request))


def test_result_outlives_the_next_call(speech):
    later = SynthesisRequest(["Hi"])
    assert_sounds_different(speech.reference(PLAIN), speech.reference(later))
    arguments = PLAIN.texts, PLAIN.speaker, speech.speaker_size, later.texts[0]
    kept = speech.on_shared_pipeline(calls.speak_and_go_on, *arguments)
    assert_same_speech(speech.reference(PLAIN), kept)


def test_call_after_one_that_failed(speech):
    """The first runs out of positions, part of the way through its speech."""
    endless = {"minlenratio": MOST_STEPS, "maxlenratio": MOST_STEPS + 1}
    arguments = PLAIN.texts, PLAIN.speaker, speech.speaker_size, endless
    assert_is_refused(lambda: speech.in_runtime(calls.speak_configured, *arguments), Stage.GENERATE)
    assert_same_speech(speech.reference(PLAIN), speech.genai(PLAIN))


def test_text_beyond_the_last_position_is_refused(speech):
    assert_is_refused(lambda: speech.genai_configured(TOO_LONG), Stage.GENERATE)


def test_error_of_the_graph_is_raised_with_one_thread(speech):
    backend = Backend("one-thread", {"INFERENCE_NUM_THREADS": 1})
    arguments = TOO_LONG.texts, TOO_LONG.speaker, speech.speaker_size, TOO_LONG.options
    speak = partial(speech.in_runtime, calls.speak_configured, *arguments, backend=backend)
    assert_is_refused(speak, Stage.GENERATE)


def test_speaker_of_another_size_is_refused(speech):
    arguments = PLAIN.texts, PLAIN.speaker, speech.speaker_size - 1, {}
    assert_is_refused(lambda: speech.in_runtime(calls.speak, *arguments), Stage.GENERATE)


def counted_samples(pipe, text):
    result = pipe.generate(text)
    return [result.speeches[0].size, result.perf_metrics.num_generated_samples]


def test_samples_are_counted(speech):
    samples, counted = speech.on_shared_pipeline(counted_samples, "Hi")
    assert_equal([samples], [counted], Fault.RUNTIME)


@tells_sizes
def test_sample_rate(speech):
    rate = speech.on_shared_pipeline(lambda pipe: pipe.generate("Hi").output_sample_rate)
    assert_equal([SAMPLE_RATE], [rate], Fault.RUNTIME)


@tells_sizes
@pytest.mark.models(SPEECHT5, SPEECHT5_RESIZED)
def test_shape_of_a_speaker(speech):
    shape = speech.on_shared_pipeline(lambda pipe: list(pipe.get_speaker_embedding_shape()))
    assert_equal([1, speech.speaker_size], shape, Fault.RUNTIME)
