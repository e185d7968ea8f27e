"""A release of GenAI cannot add a pipeline class unnoticed."""

from pathlib import Path

import pytest

from genai_compat.models.tiny_llms import LLAMA

# A test that runs each class.
TESTS = {
    "ASRPipeline": "whisper/test_asr_pipeline.py::test_transcript",
    "ContinuousBatchingPipeline": "llm/test_backends.py::test_continuous_batching",
    "EmbeddingPipeline": "wwb/test_encoders.py::test_embedding_pipeline",
    "Image2ImagePipeline": "image/test_tasks.py::test_task",
    "InpaintingPipeline": "image/test_tasks.py::test_task",
    "LLMPipeline": "llm/test_greedy.py::test_greedy",
    "OmniPipeline": "vlm/test_omni.py::test_spoken_answer",
    "Text2ImagePipeline": "image/test_tasks.py::test_task",
    "Text2SpeechPipeline": "speech/test_synthesis.py::test_speech",
    "Text2VideoPipeline": "image/test_tasks.py::test_video",
    "TextEmbeddingPipeline": "wwb/test_encoders.py::test_embeddings",
    "TextRerankPipeline": "wwb/test_encoders.py::test_relevance",
    "VLMPipeline": "vlm/test_images.py::test_one_image",
    "WhisperPipeline": "whisper/test_transcription.py::test_short",
}
# Why no test runs a class, by its name.
REASONS = {}


def pipeline_classes(_pipe):
    import openvino_genai

    return [name for name in dir(openvino_genai.py_openvino_genai) if name.endswith("Pipeline")]


def exists(test):
    file, _, function = test.partition("::")
    path = Path(__file__).parents[1] / file
    return path.exists() and f"def {function}(" in path.read_text(encoding="utf-8")


@pytest.mark.models(LLAMA)
def test_each_class_has_a_test_or_a_reason(llm):
    classes = set(llm.on_shared_pipeline(pipeline_classes))
    assert "LLMPipeline" in classes
    new = classes - {name for name, test in TESTS.items() if exists(test)} - REASONS.keys()
    assert not new, f"Name a test of {', '.join(sorted(new))} in this file, or give a reason."
