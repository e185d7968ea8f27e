"""Text to speech with transformers and with GenAI."""

from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.genai_adapter import Options, configured
from genai_compat.stages.workers.speech_checkpoint import VOCODER

if TYPE_CHECKING:
    import numpy as np
    import openvino
    import openvino_genai as genai
    import torch
    import transformers

Waves = list[Any]
"""The samples of each text, as NumPy arrays."""


def voice(speaker: int, size: int) -> Any:
    """A speaker embedding. Its length is not 1, so the model has to normalize it."""
    return np.random.RandomState(speaker).standard_normal((1, size)).astype(np.float32)


# transformers


def load_vocoder(folder: str) -> Any:
    return transformers.SpeechT5HifiGan.from_pretrained(f"{folder}/{VOCODER}").eval()


def reference_speak(
    model: Any, vocoder: Any, tokenizer: Any, texts: list[str], speaker: int, options: Options
) -> Waves:
    """Each text on its own, as GenAI takes them."""
    # The prenet draws random numbers even in evaluation.
    torch.manual_seed(0)
    embedding = torch.tensor(voice(speaker, model.config.speaker_embedding_dim))
    options = options | {"speaker_embeddings": embedding, "vocoder": vocoder}
    rows = [tokenizer(text, return_tensors="pt")["input_ids"] for text in texts]
    return [np.asarray(model.generate(input_ids=ids, **options)).ravel() for ids in rows]


# GenAI


def load(folder: str, device: str, properties: Options) -> Any:
    return genai.Text2SpeechPipeline(folder, device, **properties)


def speak(pipe: Any, texts: list[str], speaker: int | None, size: int, options: Options) -> Waves:
    return _waves(_generate(pipe, texts, speaker, size, options))


def speak_configured(
    pipe: Any, texts: list[str], speaker: int | None, size: int, options: Options
) -> Waves:
    """With the options in the pipeline's own config, which is then put back."""
    own = pipe.get_generation_config()
    pipe.set_generation_config(configured(pipe.get_generation_config(), options))
    try:
        return _waves(_generate(pipe, texts, speaker, size, {}))
    finally:
        pipe.set_generation_config(own)


def speak_and_go_on(pipe: Any, texts: list[str], speaker: int, size: int, later: str) -> Waves:
    """Reads the result only after another call."""
    result = _generate(pipe, texts, speaker, size, {})
    _generate(pipe, [later], speaker, size, {})
    return _waves(result)


def _generate(pipe: Any, texts: list[str], speaker: int | None, size: int, options: Options) -> Any:
    embedding = None if speaker is None else openvino.Tensor(voice(speaker, size))
    return pipe.generate(texts[0] if len(texts) == 1 else texts, embedding, **options)


def _waves(result: Any) -> Waves:
    return [speech.data.ravel().copy() for speech in result.speeches]
