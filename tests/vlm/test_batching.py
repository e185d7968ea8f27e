"""Several prompts with their pictures in one batching pipeline."""

import pytest

from genai_compat.compare import assert_same_cases
from genai_compat.models.tiny_vlms import LLAVA, QWEN2_VL
from genai_compat.pipelines.batches import Job, assert_each_job_is_right, batcher, run_jobs
from genai_compat.samples.pictures import picture
from genai_compat.stages.backends import CONTINUOUS_BATCHING
from genai_compat.subjects import Turn, VisionRequest

pytestmark = [
    pytest.mark.models(LLAVA, QWEN2_VL),
    pytest.mark.requires("openvino-genai>=2025.2", reason="it takes pictures from 2025.2"),
]

# The first two differ only in their pictures, which a prefix cache must tell apart.
TURNS = {
    "one": Turn("What is this?", [picture(1)]),
    "another": Turn("What is this?", [picture(2)]),
    "none": Turn("Why?"),
    "two": Turn("And these?", [picture(2), picture(1)]),
}
OPTIONS = {"max_new_tokens": 8}
SMALL = {"num_kv_blocks": 6, "max_num_batched_tokens": 256, "enable_prefix_caching": True}


def alone(vlm, text, images):
    return vlm.reference(VisionRequest(Turn(text, images), **OPTIONS))


def generate_together(pipe, texts, pictures, entry):
    import openvino
    import openvino_genai as genai

    if entry == "histories":
        texts = [genai.ChatHistory([{"role": "user", "content": text}]) for text in texts]
    images = [[openvino.Tensor(image[None]) for image in each] for each in pictures]
    videos = [[[] for _ in texts]] if entry == "empty-videos" else []
    configs = [genai.GenerationConfig(**OPTIONS) for _ in texts]
    results = pipe.generate(texts, images, *videos, configs)
    if entry == "histories":
        pipe.finish_chat()
    return [result.texts[0] for result in results]


def since(release):
    return pytest.mark.requires(f"openvino-genai>={release}", reason=f"it came with {release}")


@pytest.mark.parametrize(
    "entry",
    [
        "pictures",
        pytest.param("empty-videos", marks=since("2025.4")),
        pytest.param("histories", marks=since("2026.0")),
    ],
)
def test_several_prompts(vlm, entry):
    expected = {name: alone(vlm, turn.text, turn.images)[0].text for name, turn in TURNS.items()}
    texts, pictures = zip(*((turn.text, turn.images) for turn in TURNS.values()), strict=True)
    answers = vlm.on_shared_pipeline(
        generate_together, list(texts), list(pictures), entry, backend=CONTINUOUS_BATCHING
    )
    assert_same_cases(expected, dict(zip(TURNS, answers, strict=True)))


@pytest.mark.parametrize(
    "backend",
    [CONTINUOUS_BATCHING, batcher("small", **SMALL)],
    ids=["roomy", "small-prefix-cache"],
)
def test_requests_join_and_leave(vlm, backend):
    jobs = [
        Job(
            f"{name} {wave}", turn.text, OPTIONS | {"logprobs": 1}, turn.images, joins=9 * wave + at
        )
        for wave in range(2)
        for at, (name, turn) in enumerate(TURNS.items())
    ]
    jobs.append(Job("cancelled", "Who?", OPTIONS, [picture(3)], 1, leaves_by="cancel", stays=2))
    batch = run_jobs(vlm, backend, jobs)
    assert_each_job_is_right(jobs, batch, lambda job: alone(vlm, job.prompt, job.images))
