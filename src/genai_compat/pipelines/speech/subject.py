"""The `speech` fixture and its request."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from genai_compat.compare import evidence
from genai_compat.compare.waves import Spoken
from genai_compat.models.catalogue import recipe_config
from genai_compat.pipelines.speech import calls
from genai_compat.pipelines.speech.calls import Waves
from genai_compat.pipelines.subject import Subject
from genai_compat.pipelines.witness import Witness
from genai_compat.stages.backends import DEFAULT
from genai_compat.stages.calls import Call, call


@dataclass(frozen=True)
class SynthesisRequest:
    """Texts to speak. Options have the names of GenAI's `SpeechGenerationConfig`."""

    texts: list[str]
    speaker: int | None = 1
    """The seed of the speaker's embedding. None asks for GenAI's own, which has no reference."""
    options: dict[str, Any] = field(default_factory=dict)

    def but(self, **options: Any) -> "SynthesisRequest":
        """The same request with these options changed."""
        return replace(self, options=self.options | options)

    def ask(self, witness: Witness) -> Call[Waves]:
        """The call by which transformers answers this request."""
        if self.speaker is None:
            raise ValueError("transformers has no speaker of its own.")
        vocoder = call(calls.load_vocoder, witness.checkpoint).kept("vocoder")
        parts = witness.model, vocoder, witness.tokenizer
        return call(calls.reference_speak, *parts, self.texts, self.speaker, self.options)


class Synthesizer(Subject):
    """A text-to-speech model."""

    def reference(self, request: SynthesisRequest) -> Spoken:
        """What transformers says, with PyTorch in f32."""
        waves = self._ask(request.ask)
        evidence.current().references += [f"{len(wave)} samples" for wave in waves]
        return Spoken(waves, partial(self._ask, request.ask, optimum=True))

    def genai(self, request: SynthesisRequest) -> Waves:
        """With the options as arguments of `generate`."""
        texts, speaker, options = request.texts, request.speaker, request.options
        return self._run(DEFAULT, calls.speak, texts, speaker, self.speaker_size, options)

    def genai_configured(self, request: SynthesisRequest) -> Waves:
        """With the options given to `set_generation_config`."""
        texts, speaker, options = request.texts, request.speaker, request.options
        size = self.speaker_size
        return self._run(DEFAULT, calls.speak_configured, texts, speaker, size, options)

    @property
    def speaker_size(self) -> int:
        """The length of a speaker's embedding."""
        return int(recipe_config(self.recipe)["speaker_embedding_dim"])


SUBJECT = Synthesizer
