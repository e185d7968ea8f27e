"""Each field of `SpeechGenerationConfig`, given in each way."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from genai_compat.compare.refusals import assert_is_refused
from genai_compat.compare.waves import assert_same_speech, assert_sounds_different
from genai_compat.models.tiny_speech import SPEECHT5
from genai_compat.pipelines.speech.calls import load, speak
from genai_compat.results.format import Stage
from genai_compat.stages.backends import F32
from genai_compat.subjects import SynthesisRequest

pytestmark = pytest.mark.models(SPEECHT5)

PLAIN = SynthesisRequest(["Good morning."])
# The option, and what else must be set for it to matter.
OPTIONS = {
    "threshold=0": ({"threshold": 0.0}, {}),
    "threshold=0.45": ({"threshold": 0.45}, {}),
    "threshold=1": ({"threshold": 1.0}, {"maxlenratio": 6.0}),
    "minlenratio=3.3": ({"minlenratio": 3.3}, {"threshold": 0.0}),
    "maxlenratio=1.5": ({"maxlenratio": 1.5}, {"threshold": 1.0}),
    "maxlenratio=0.01": ({"maxlenratio": 0.01}, {}),
}
INVALID = {
    "threshold=1.5": {"threshold": 1.5},
    "threshold=-0.1": {"threshold": -0.1},
    "minlenratio=-1": {"minlenratio": -1.0},
    "maxlenratio=0": {"maxlenratio": 0.0},
}
FOR_KOKORO = {"speed", "language", "max_phoneme_length", "phonemize_fallback_model_dir"}
"""Only Kokoro reads these, and transformers has no Kokoro."""


@pytest.mark.parametrize("way", ["argument", "config"])
@pytest.mark.parametrize(("option", "setting"), OPTIONS.values(), ids=OPTIONS)
def test_option(speech, option, setting, way):
    request = PLAIN.but(**setting | option)
    assert_sounds_different(speech.reference(PLAIN.but(**setting)), speech.reference(request))
    genai = speech.genai if way == "argument" else speech.genai_configured
    assert_same_speech(speech.reference(request), genai(request))


def speak_with_file(_pipe, export, options, arguments):
    with TemporaryDirectory() as folder:
        shutil.copytree(export, folder, dirs_exist_ok=True)
        Path(folder, "generation_config.json").write_text(json.dumps(options))
        return speak(load(folder, "CPU", F32), *arguments, {})


@pytest.mark.requires("openvino-genai>=2026.3", reason="it reads them from that file from then")
def test_options_in_the_generation_config_of_the_export(speech):
    """transformers takes them only as arguments, so the exporter never writes them there."""
    request = PLAIN.but(threshold=0.0, minlenratio=1.5)
    assert_sounds_different(speech.reference(PLAIN), speech.reference(request))
    given = [request.texts, request.speaker, speech.speaker_size]
    actual = speech.on_shared_pipeline(speak_with_file, str(speech.export), request.options, given)
    assert_same_speech(speech.reference(request), actual)


def test_argument_lasts_for_one_call(speech):
    short = PLAIN.but(maxlenratio=0.01)
    assert_sounds_different(speech.reference(PLAIN), speech.reference(short))
    speech.genai(short)
    assert_same_speech(speech.reference(PLAIN), speech.genai(PLAIN))


@pytest.mark.parametrize("option", INVALID.values(), ids=INVALID)
def test_invalid_option_is_refused(speech, option):
    (name,) = option
    assert_is_refused(lambda: speech.genai(PLAIN.but(**option)), Stage.GENERATE, name)


def own_fields(_pipe):
    """SpeechT5 reads none of the fields that the class inherits from the config for text."""
    import openvino_genai

    members = vars(openvino_genai.SpeechGenerationConfig)
    return {name for name, member in members.items() if isinstance(member, property)}


def test_each_field_has_a_test_or_a_reason(speech):
    tested = {name for option, _ in OPTIONS.values() for name in option}
    assert speech.on_shared_pipeline(own_fields) - FOR_KOKORO == tested
