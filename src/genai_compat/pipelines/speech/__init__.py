"""Text to speech."""

from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.speech.calls import load
from genai_compat.stages.workers.speech_checkpoint import build, export_with_vocoder

PIPELINES = [
    Pipeline(
        name="speech",
        suite="speech",
        load=load,
        export_task="text-to-audio-with-past",
        transformers_classes=("SpeechT5ForTextToSpeech",),
        optimum_class="OVModelForTextToSpeechSeq2Seq",
        build=build,
        export=export_with_vocoder,
    )
]
