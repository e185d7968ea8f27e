"""Judging the cases that `explore` draws for text to speech."""

from msgspec.structs import replace

from genai_compat.compare.waves import assert_same_speech
from genai_compat.models.tiny_speech import SPEECHT5, SPEECHT5_RESIZED
from genai_compat.pipelines.oracle import Oracle
from genai_compat.pipelines.searching import KnownFault
from genai_compat.pipelines.speech.case import SpeechCase
from genai_compat.pipelines.speech.subject import SynthesisRequest, Synthesizer


class SpeechOracle(Oracle[SpeechCase]):
    case_type = SpeechCase
    recipes = (SPEECHT5, SPEECHT5_RESIZED)
    known_faults = (
        KnownFault[SpeechCase](
            "speeches-share-one-buffer",
            lambda case: len(case.texts) > 1,
            "^mismatch",
            lambda case: [replace(case, texts=case.texts[-1:])],
        ),
        KnownFault[SpeechCase](
            "speech-ignores-its-arguments",
            lambda case: case.keywords and case.options,
            "^mismatch",
            lambda case: [replace(case, keywords=False)],
        ),
    )

    def check(self, case: SpeechCase) -> None:
        recipe = next(each for each in self.recipes if each.name == case.model)
        speech = Synthesizer(recipe, self.stages)
        request = SynthesisRequest(list(case.texts), case.speaker, case.options)
        genai = speech.genai if case.keywords else speech.genai_configured
        assert_same_speech(speech.reference(request), genai(request))


ORACLE = SpeechOracle
