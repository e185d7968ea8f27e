"""Cache eviction and sparse attention leave tokens out on purpose, within stated bounds."""

import random
from dataclasses import replace

import pytest

from genai_compat.compare import assert_same_cases
from genai_compat.models.tiny_llms import LLAMA
from genai_compat.pipelines.batches import BLOCK, Job, assert_each_job_is_right, batcher, run_jobs
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.models(LLAMA)

KEPT = 4 * BLOCK
CACHE_BLOCKS = 50


def since(release):
    return pytest.mark.requires(f"openvino-genai>={release}", reason=f"it came with {release}")


def job(seed, length, new_tokens=4):
    prompt = "".join(random.Random(seed).choices("0123456789+-*/=<>()ABCDEFG", k=length))
    return Job(f"{length} tokens ({seed})", prompt, {"max_new_tokens": new_tokens, "logprobs": 1})


def alone(llm):
    return lambda job: llm.reference(TextRequest(job.prompt, **job.options))


def evicting(tokens_a_step=512, **fields):
    sizes = {"start_size": BLOCK, "recent_size": BLOCK, "max_cache_size": KEPT}
    return batcher(
        "evicting",
        num_kv_blocks=CACHE_BLOCKS,
        max_num_batched_tokens=tokens_a_step,
        use_cache_eviction=True,
        cache_eviction_config=sizes | {"aggregation_mode": "NORM_SUM"} | fields,
    )


def first_rows(llm, backend, jobs):
    return {label: rows[0] for label, rows in run_jobs(llm, backend, jobs).rows.items()}


def assert_something_is_lost(llm, job, row):
    assert abs(alone(llm)(job)[0].score - row.score) > 0.01, "the answer is that of full attention"


CRUSH = {"budget": 1, "anchor_point_mode": "MEAN", "rng_seed": 1}
ADAPTIVE = {"attention_mass": 0.8, "window_size": 4}
EVICTIONS = [
    pytest.param({"aggregation_mode": "SUM"}, id="sum", marks=since("2025.1")),
    pytest.param({}, id="norm-sum", marks=since("2025.1")),
    pytest.param({"apply_rotation": True}, id="rotation", marks=since("2025.1")),
    pytest.param({"snapkv_window_size": 0}, id="no-snapkv", marks=since("2025.3")),
    pytest.param({"kvcrush_config": CRUSH}, id="kvcrush", marks=since("2025.3")),
    pytest.param(
        {"aggregation_mode": "ADAPTIVE_RKV", "adaptive_rkv_config": ADAPTIVE},
        id="adaptive-rkv",
        marks=since("2026.1"),
    ),
]


@pytest.mark.parametrize("fields", EVICTIONS)
def test_eviction(llm, fields):
    backend, fitting = evicting(**fields), [job(1, 5), job(2, KEPT - 4)]
    assert_each_job_is_right(fitting, run_jobs(llm, backend, fitting), alone(llm))

    # Nothing may go until a whole block lies beyond the limit.
    long = job(3, KEPT + 20, new_tokens=2 * BLOCK)
    batch = run_jobs(llm, backend, [long])
    (row,) = batch.rows[long.label]
    assert_something_is_lost(llm, long, row)
    budget = fields.get("kvcrush_config", {}).get("budget", 0)
    blocks = round(max(batch.cache_usage) * CACHE_BLOCKS / 100)
    assert_same_cases(
        {"start": alone(llm)(long)[0].tokens[:12], "blocks": KEPT // BLOCK + 1 + budget},
        {"start": row.tokens[:12], "blocks": blocks},
    )


@since("2025.1")
@pytest.mark.parametrize("fields", EVICTIONS[1:3])
def test_eviction_in_a_batch_equals_eviction_alone(llm, fields):
    backend, jobs = evicting(**fields), [job(4, KEPT + 30, 12), job(5, 7 * BLOCK), job(6, 9)]
    apart = [replace(each, joins=16 * index) for index, each in enumerate(jobs)]
    assert_same_cases(first_rows(llm, backend, apart), first_rows(llm, backend, jobs))


@since("2025.2")
def test_snapkv_weighs_the_whole_prompt_alike(llm):
    """Each token that may go was scored by the same window, so dividing by that changes nothing."""
    jobs = [replace(job(seed, 9 * BLOCK + 5), joins=8 * seed) for seed in range(4)]
    summed = first_rows(llm, evicting(aggregation_mode="SUM"), jobs)
    assert_something_is_lost(llm, jobs[0], summed[jobs[0].label])
    assert_same_cases(summed, first_rows(llm, evicting(), jobs))


TRISHAPE = {
    "mode": "TRISHAPE",
    "num_last_dense_tokens_in_prefill": 8,
    "num_retained_start_tokens_in_cache": BLOCK,
    "num_retained_recent_tokens_in_cache": BLOCK,
}
SPARSE = job(7, 8 * BLOCK + 5)


def sparse(**fields):
    return batcher(
        "sparse",
        max_num_batched_tokens=BLOCK,
        use_sparse_attention=True,
        sparse_attention_config=TRISHAPE | fields,
    )


@since("2025.3")
def test_sparse_attention_skips_only_the_middle(llm):
    short = job(8, 2 * BLOCK)
    batch = run_jobs(llm, sparse(), [short, SPARSE])
    assert_each_job_is_right([short], batch, alone(llm))
    assert_something_is_lost(llm, SPARSE, batch.rows[SPARSE.label][0])


@since("2025.3")
@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"num_last_dense_tokens_in_prefill": 9 * BLOCK}, id="all-dense"),
        pytest.param({"num_retained_start_tokens_in_cache": 8 * BLOCK}, id="all-start"),
        pytest.param({"num_retained_recent_tokens_in_cache": 8 * BLOCK}, id="all-recent"),
        pytest.param(
            {
                "mode": "XATTENTION",
                "xattention_threshold": 1.0,
                "xattention_block_size": BLOCK,
                "xattention_stride": 8,
            },
            id="xattention-keeps-all",
        ),
    ],
)
def test_sparse_attention_that_keeps_everything(llm, fields):
    assert_each_job_is_right([SPARSE], run_jobs(llm, sparse(**fields), [SPARSE]), alone(llm))
