"""Requests that join and leave a running batch, in a roomy cache and in a full one."""

import random
from dataclasses import asdict, replace
from itertools import product

import msgspec
import pytest

from genai_compat.compare import assert_same_cases
from genai_compat.models.tiny_llms import LLAMA, MISTRAL
from genai_compat.pipelines.batches import (
    BLOCK,
    Batch,
    Job,
    assert_each_job_is_right,
    batcher,
    run_jobs,
)
from genai_compat.stages.backends import ATTENTION_BACKENDS, CONTINUOUS_BATCHING
from genai_compat.stages.workers.genai_batches import add_job, read_rows
from genai_compat.subjects import ChatRequest, TextRequest

pytestmark = [
    pytest.mark.models(LLAMA),
    pytest.mark.requires("openvino-genai>=2025.1", reason="handles stop and cancel from 2025.1"),
]

GREEDY = {"max_new_tokens": 6, "logprobs": 1}
SAMPLING = {"do_sample": True, "top_k": 1}
LONG = "Once upon a time there was a king who had three sons."
KINDS = {
    "greedy": Job("", "Name a fruit.", GREEDY),
    "split-prompt": Job("", LONG, GREEDY),
    "one-token": Job("", "Why?", GREEDY | {"max_new_tokens": 1}),
    "penalty": Job("", "1, 1, 1,", {"max_new_tokens": 6, "repetition_penalty": 2.0}),
    "sampled": Job("", "Hi", {"max_new_tokens": 6} | SAMPLING),
    "beams": Job("", "A cat", {"max_new_tokens": 6, "num_beams": 3, "num_return_sequences": 2}),
    "stopped": Job("", "Hi", GREEDY, leaves_by="stop", stays=3),
    "cancelled-in-its-prompt": Job("", LONG, GREEDY, leaves_by="cancel", stays=1),
    "dropped": Job("", "A dog", {"max_new_tokens": 6, "num_beams": 2}, leaves_by="drop", stays=3),
}


def alone(llm):
    def oracle(job):
        options = {name: value for name, value in job.options.items() if name not in SAMPLING}
        return llm.reference(TextRequest(job.prompt, **options))

    return oracle


@pytest.mark.parametrize("first", KINDS)
def test_pairs(llm, first):
    """Each kind of request joins two steps after the first."""
    jobs = [
        replace(KINDS[name], label=f"{name} in {first}, {second} ({delay})", joins=start + delay)
        for start, second in zip(range(0, 1000, 16), KINDS, strict=False)
        for name, delay in ((first, 0), (second, 2))
    ]
    assert_each_job_is_right(jobs, run_jobs(llm, CONTINUOUS_BATCHING, jobs), alone(llm))


@pytest.mark.parametrize("company", ["alone", "in-company"])
def test_status_of_a_request_that_leaves(llm, company):
    others = [Job("other", "Hi", {"max_new_tokens": 30})] * (company != "alone")
    jobs = [
        Job(how, "Hi", GREEDY, joins=10 * index, leaves_by=how, stays=2)
        for index, how in enumerate(["stop", "cancel"])
    ]
    statuses = run_jobs(llm, CONTINUOUS_BATCHING, jobs + others).statuses
    statuses.pop("other", None)
    assert_same_cases({"stop": "STOP", "cancel": "CANCEL"}, statuses)


def digits(seed, length):
    """Each digit is one token."""
    return "".join(random.Random(seed).choices("0123456789", k=length))


def crowd(options):
    """Prompts that are equal or begin alike, and end around the end of a block."""
    lengths = (BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK, 2 * BLOCK + 9)
    prompts = [digits(seed, length) for seed in (1, 2) for length in lengths]
    draw, jobs = random.Random(0), []
    for wave in range(16):
        # Twins compute the same blocks side by side, and either of them may finish first.
        for prompt in [draw.choice(prompts)] * 2 + [draw.choice(prompts)]:
            length = {"max_new_tokens": draw.choice([2, 12])}
            jobs.append(Job(f"request {len(jobs)}", prompt, options | length, joins=6 * wave))
    return jobs


UNSPLIT = {"max_num_batched_tokens": 256, "dynamic_split_fuse": False}
SCHEDULERS = {
    "split": {"max_num_batched_tokens": 48},
    "unsplit": UNSPLIT,
    # A step holds all that the cache does. `test_twins` has prefix caching on the other two.
    "prefix-caching": {"max_num_batched_tokens": 256, "enable_prefix_caching": True},
}


@pytest.mark.parametrize("options", [GREEDY, {"num_beams": 2}], ids=["greedy", "beams"])
@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_full_cache(llm, scheduler, options):
    """Requests wait, are preempted and computed again, and cached blocks are overwritten."""
    jobs = crowd(options)
    batch = run_jobs(llm, batcher("small", num_kv_blocks=7, **SCHEDULERS[scheduler]), jobs)
    assert_each_job_is_right(jobs, batch, alone(llm))
    assert max(batch.cache_usage) == 100, "the cache was never full"


@pytest.mark.parametrize("length", [BLOCK, BLOCK + 8], ids=["one-block", "longer"])
@pytest.mark.parametrize(
    ("scheduler", "joins"),
    [({}, [0, 1]), ({}, [0, 12, 12]), (UNSPLIT, [0, 12, 12])],
    ids=["within-a-split-prompt", "after-a-split-prompt", "after-an-unsplit-prompt"],
)
def test_twins(llm, scheduler, joins, length):
    """Requests with one prompt find its blocks in the prefix cache, and may share them."""
    prompt = digits(f"{joins} {length}", length)
    jobs = [Job(f"twin {index}", prompt, GREEDY, joins=step) for index, step in enumerate(joins)]
    backend = batcher("prefixes", enable_prefix_caching=True, **scheduler)
    assert_each_job_is_right(jobs, run_jobs(llm, backend, jobs), alone(llm))


def test_cached_blocks_are_overwritten(llm):
    """Twins leave equal blocks behind, a long prompt takes some of the cache, and they return.

    All of them fit, so no request waits or is preempted.
    """
    jobs = []
    for seed, (lengths, blocks) in enumerate(product([(6, 2), (2, 6)], range(3, 8)), 10):
        twins = [(digits(seed, BLOCK + 8), length) for length in lengths]
        for wave in (twins, [(digits(-seed - 20, blocks * BLOCK - 4), 2)], twins):
            joins = 8 * len(jobs)
            for prompt, length in wave:
                options = GREEDY | {"max_new_tokens": length}
                jobs.append(Job(f"request {len(jobs)}", prompt, options, joins=joins))
    backend = batcher("small", num_kv_blocks=8, **SCHEDULERS["prefix-caching"])
    assert_each_job_is_right(jobs, run_jobs(llm, backend, jobs), alone(llm))


def test_a_cache_that_grows(llm):
    """With no size given, the cache is made anew, and copied, as requests need more."""
    jobs, backend = (
        crowd(GREEDY),
        batcher("growing", num_kv_blocks=0, **SCHEDULERS["prefix-caching"]),
    )
    assert_each_job_is_right(jobs, run_jobs(llm, backend, jobs), alone(llm))


@pytest.mark.models(LLAMA, MISTRAL)
def test_a_prompt_that_goes_on_from_a_cached_answer(llm):
    """The cached blocks hold generated tokens, and the last of them is only partly filled."""
    prompt, jobs = digits(3, BLOCK - 4), []
    for turn in range(4):
        jobs.append(Job(f"turn {turn}", prompt, GREEDY | {"max_new_tokens": 12}, joins=24 * turn))
        prompt += alone(llm)(jobs[-1])[0].text + digits(turn, 5)
    batch = run_jobs(llm, batcher("prefixes", enable_prefix_caching=True), jobs)
    assert_each_job_is_right(jobs, batch, alone(llm))


def serve_threads(pipe, jobs):
    """One thread steps, while each of the others adds a request and waits for its answer."""
    from concurrent.futures import ThreadPoolExecutor
    from time import sleep

    def client(number):
        handle = add_job(pipe, number, jobs[number])
        # `read_all` would wait with the interpreter's lock held.
        while handle.get_status().name == "RUNNING":
            sleep(0.001)
        return handle.get_status().name, read_rows(pipe, handle)

    with ThreadPoolExecutor(4) as pool:
        clients = {job["label"]: pool.submit(client, number) for number, job in enumerate(jobs)}
        while not all(each.done() for each in clients.values()):
            pipe.step() if pipe.has_non_finished_requests() else sleep(0.001)
    return {
        "statuses": {label: each.result()[0] for label, each in clients.items()},
        "rows": {label: each.result()[1] for label, each in clients.items()},
        "cache_usage": [],
    }


def test_threads_share_a_batch(llm):
    staying = [(name, job) for name, job in KINDS.items() if not job.leaves_by]
    jobs = [replace(job, label=f"{name} {turn}") for turn in range(3) for name, job in staying]
    plain = list(map(asdict, jobs))
    batch = llm.on_shared_pipeline(serve_threads, plain, backend=CONTINUOUS_BATCHING)
    assert_each_job_is_right(jobs, msgspec.convert(batch, Batch), alone(llm))


def generate_in_threads(pipe, folder, device, properties, prompts):
    """Two pipelines with one tokenizer, which two more threads use meanwhile."""
    from concurrent.futures import ThreadPoolExecutor

    import openvino_genai as genai

    tokenizer = pipe.get_tokenizer()
    twin = genai.LLMPipeline(folder, tokenizer, device, **properties)

    def answers(pipeline):
        options = {"max_new_tokens": 6, "apply_chat_template": False}
        return [str(pipeline.generate(prompt, **options)) for prompt in prompts]

    def round_trips(_):
        return [tokenizer.decode(tokenizer.encode(each).input_ids)[0] for each in prompts * 5]

    with ThreadPoolExecutor(4) as pool:
        generated, echoed = pool.map(answers, [pipe, twin]), pool.map(round_trips, "ab")
        return {"generated": list(generated), "round trips": list(echoed)}


@pytest.mark.requires("openvino-genai>=2025.2", reason="attention has a name from 2025.2")
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
def test_pipelines_in_threads(llm, backend):
    prompts, runtime = [job.prompt for job in KINDS.values()], llm.stages.runtime
    texts = [row.text for row in llm.reference(TextRequest(*prompts, max_new_tokens=6))]
    twin = str(llm.export), runtime.device, runtime.properties(backend)
    seen = llm.on_shared_pipeline(generate_in_threads, *twin, prompts, backend=backend)
    assert_same_cases({"generated": [texts] * 2, "round trips": [prompts * 5] * 2}, seen)


def through_each_entry(pipe, prompts, has_histories):
    import openvino_genai as genai

    def configs(**options):
        lengths = range(3, 3 + len(prompts))
        return [genai.GenerationConfig(max_new_tokens=length, **options) for length in lengths]

    def texts(results):
        return [result.m_generation_ids[0] for result in results]

    answers = {"templated": texts(pipe.generate(prompts, configs()))}
    if has_histories:
        histories = [genai.ChatHistory([{"role": "user", "content": each}]) for each in prompts]
        answers["templated"] = texts(pipe.generate(histories, configs()))
    pipe.start_chat()
    answers["chat"] = [texts(pipe.generate([each], configs()[:1]))[0] for each in prompts]
    pipe.finish_chat()
    answers["plain"] = texts(pipe.generate(prompts, configs(apply_chat_template=False)))
    return answers


@pytest.mark.parametrize(
    "has_histories",
    [
        pytest.param(False, id="strings"),
        pytest.param(
            True,
            id="histories",
            marks=pytest.mark.requires("openvino-genai>=2026.0", reason="they came with 2026.0"),
        ),
    ],
)
@pytest.mark.requires("openvino-genai>=2025.3", reason="the batcher chats from 2025.3")
def test_generate_with_a_config_for_each_prompt(llm, has_histories):
    prompts = ["Hi", LONG, "Why?"]

    def each_alone(**options):
        requests = (
            TextRequest(prompt, max_new_tokens=length, **options)
            for length, prompt in enumerate(prompts, 3)
        )
        return [llm.reference(request)[0].text for request in requests]

    expected = {
        "templated": each_alone(apply_chat_template=True),
        "chat": [row.text for row in llm.reference(ChatRequest(*prompts, max_new_tokens=3))],
        "plain": each_alone(),
    }
    seen = llm.on_shared_pipeline(
        through_each_entry, prompts, has_histories, backend=CONTINUOUS_BATCHING
    )
    assert_same_cases(expected, seen)
