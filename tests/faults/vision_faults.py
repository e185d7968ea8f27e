"""Planted faults for the tests of further vision types, omni models, encoders and EAGLE-3."""

from dataclasses import replace

from catalogue import Fault


def with_reversed_frames(request):
    [turn] = request["turns"]
    turn["videos"] = [frames[::-1].copy() for frames in turn["videos"]]


def with_swapped_pictures(request):
    request["turns"][0]["images"].reverse()


def in_another_voice(request):
    request["voice"]["speaker"] = "chelsie"


def without_the_task(request):
    request["options"]["task"] = "transcribe"


def with_mean_pooling(backend):
    return replace(backend, properties=backend.properties | {"pooling": "MEAN"})


def with_a_guess_too_many(request):
    request["options"]["max_new_tokens"] += 1


FAULTS = [
    Fault(
        "frames-in-reverse",
        "tests/vlm/test_architectures.py::test_video[gemma4-paged]",
        request=with_reversed_frames,
    ),
    Fault(
        "pictures-swapped",
        "tests/vlm/test_architectures.py::test_two_images[gemma4-paged]",
        request=with_swapped_pictures,
    ),
    Fault(
        "wrong-speaker",
        "tests/vlm/test_omni.py::test_spoken_answer[qwen3-omni-moe-text]",
        request=in_another_voice,
    ),
    Fault(
        "asr-task-is-ignored",
        "tests/whisper/test_asr_pipeline.py::test_option[whisper-random-task]",
        request=without_the_task,
    ),
    Fault(
        "decoder-is-pooled-by-mean",
        "tests/wwb/test_encoders.py::test_embeddings[qwen3-embedder]",
        backend=with_mean_pooling,
    ),
    Fault(
        "draft-overruns-the-limit",
        "tests/llm/test_eagle3.py::test_every_length_of_answer[llama-eagle3-chain]",
        request=with_a_guess_too_many,
    ),
]
