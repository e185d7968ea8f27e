"""Speech recognition."""

from genai_compat.pipelines.description import Pipeline
from genai_compat.pipelines.whisper.calls import load

PIPELINES = [
    Pipeline(
        name="whisper",
        suite="whisper",
        load=load,
        export_task="automatic-speech-recognition-with-past",
        transformers_classes=("AutoModelForSpeechSeq2Seq",),
        optimum_class="OVModelForSpeechSeq2Seq",
    )
]
