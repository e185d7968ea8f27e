"""Planted faults for the tests of text to speech."""

from catalogue import Fault

SYNTHESIS = "tests/speech/test_synthesis.py::test_"


def a_little_louder(waves):
    waves[:] = [wave * 1.002 for wave in waves]


def one_step_short(waves):
    waves[:] = [wave[:-8] for wave in waves]


FAULTS = [
    Fault(
        "speaker-is-ignored",
        f"{SYNTHESIS}speaker[speecht5]",
        "runtime",
        request=lambda request: request.update(speaker=1),
    ),
    Fault("speech-is-a-little-louder", f"{SYNTHESIS}speech[speecht5]", answer=a_little_louder),
    Fault(
        "speech-ends-a-step-early",
        f"{SYNTHESIS}speech[speecht5]",
        says="samples",
        answer=one_step_short,
    ),
    Fault(
        "least-length-of-speech-is-ignored",
        "tests/speech/test_options.py::test_option[speecht5-minlenratio=3.3-config]",
        "runtime",
        request=lambda request: request["options"].pop("minlenratio"),
    ),
]
