"""An EAGLE-3 draft must not change a token of plain decoding."""

import pytest

from genai_compat.compare import assert_differs, assert_equal, assert_same_text, assert_same_tokens
from genai_compat.models.tiny_eagle import EAGLE_DRAFT, EAGLE_TARGET
from genai_compat.pipelines.batches import BLOCK, Job, assert_each_job_is_right, run_jobs
from genai_compat.results.format import Fault
from genai_compat.stages.backends import CONTINUOUS_BATCHING, PREFIX_CACHING, Backend, speculative
from genai_compat.subjects import ChatRequest, TextRequest

pytestmark = pytest.mark.models(EAGLE_TARGET)

# A draft's scores are tested apart.
REQUEST = TextRequest("The capital of France is", logprobs=0)
PROMPTS = "Hi", "Once upon a time there was a king who", "1, 2,"
HAS_TREES = pytest.mark.requires("openvino-genai>=2026.3", reason="trees came with 2026.3")
SHAPES = {
    "chain": {"num_assistant_tokens": 4},
    "tree": {"num_assistant_tokens": 6, "tree_depth": 3, "branching_factor": 2},
}
EACH_SHAPE = pytest.mark.parametrize("shape", ["chain", pytest.param("tree", marks=HAS_TREES)])
SCHEDULERS = {
    "roomy": {"dynamic_split_fuse": True, "max_num_batched_tokens": 256},
    "whole": {"dynamic_split_fuse": False, "max_num_batched_tokens": 1024},
    "split": {"dynamic_split_fuse": True, "max_num_batched_tokens": 16},
}


def eagle(llm, shape="chain", scheduler="roomy", **options):
    scheduling = {"scheduler_config": SCHEDULERS[scheduler]}
    drafting = Backend("eagle3", scheduling, SHAPES[shape] | options)
    return speculative(llm.sibling(EAGLE_DRAFT).export) + drafting


def of_length(tokens, ending=""):
    """Digits, each of which is one token. No two lengths share a first block."""
    return TextRequest(str(7 ** (300 + tokens))[:tokens] + ending, logprobs=0, max_new_tokens=8)


@EACH_SHAPE
def test_some_guesses_are_taken(llm, shape):
    output = llm.genai(REQUEST, eagle(llm, shape))
    assert_same_tokens(llm.reference(REQUEST), output)
    assert 8 <= output.rows[0].passes <= 20, "the draft was always right, or hardly ever"


def test_context_matters(llm):
    """A target that heeded only its last token would hide a damaged cache."""
    other = TextRequest("All that I have ever seen is", logprobs=0)
    assert_differs(llm.reference(REQUEST), llm.reference(other))
    assert_same_tokens(llm.reference(other), llm.genai(other, eagle(llm)))


@pytest.mark.parametrize("guesses", [1, 2, 9])
def test_number_of_guesses(llm, guesses):
    backend = eagle(llm, num_assistant_tokens=guesses)
    assert_same_tokens(llm.reference(REQUEST), llm.genai(REQUEST, backend))


@EACH_SHAPE
def test_every_length_of_answer(llm, shape):
    for length in range(1, 10):
        request = REQUEST.but(max_new_tokens=length)
        assert_same_tokens(llm.reference(request), llm.genai(request, eagle(llm, shape)))


@EACH_SHAPE
def test_prompt_of_one_token(llm, shape):
    request = TextRequest("A", logprobs=0)
    assert_same_tokens(llm.reference(request), llm.genai(request, eagle(llm, shape)))


@EACH_SHAPE
@pytest.mark.parametrize("scheduler", ["whole", "split"])
def test_prompts_around_a_block(llm, scheduler, shape):
    for tokens in (2, *range(BLOCK - 4, BLOCK + 3), 2 * BLOCK + 1):
        request = of_length(tokens)
        assert_same_tokens(llm.reference(request), llm.genai(request, eagle(llm, shape, scheduler)))


@EACH_SHAPE
@pytest.mark.parametrize("scheduler", ["whole", "split"])
def test_prefix_caching(llm, scheduler, shape):
    backend = eagle(llm, shape, scheduler) + PREFIX_CACHING
    for tokens in (BLOCK - 1, BLOCK, BLOCK + 1, BLOCK + 2, 2 * BLOCK, 2 * BLOCK + 1):
        for request in (of_length(tokens), of_length(tokens), of_length(tokens, "?")):
            assert_same_tokens(llm.reference(request), llm.genai(request, backend))


@EACH_SHAPE
@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_batch(llm, scheduler, shape):
    request = TextRequest(*PROMPTS, logprobs=0)
    assert_same_tokens(llm.reference(request), llm.genai(request, eagle(llm, shape, scheduler)))


def test_requests_join_and_leave(llm):
    """With a tree, eagle3-tree-fails-beside-a-prompt raises here in some runs only."""
    options = {"max_new_tokens": 24, "apply_chat_template": False} | SHAPES["chain"]
    jobs = [Job(prompt, prompt, options, joins=2 * at) for at, prompt in enumerate(PROMPTS)]
    jobs.append(Job("cancelled", "Who?", options, joins=1, leaves_by="cancel", stays=2))
    batch = run_jobs(llm, CONTINUOUS_BATCHING + eagle(llm), jobs)
    assert_each_job_is_right(jobs, batch, lambda job: llm.reference(TextRequest(job.prompt)))


@EACH_SHAPE
def test_stop_token_at_every_place(llm, shape):
    for token in llm.reference(REQUEST)[0].tokens[:8]:
        request = REQUEST.but(stop_token_ids={token})
        assert_same_tokens(llm.reference(request), llm.genai(request, eagle(llm, shape)))


@EACH_SHAPE
def test_stop_string_at_every_place(llm, shape):
    text = llm.reference(REQUEST)[0].text
    # GenAI also drops the spaces before a stop string, with or without a draft.
    for start in (at for at in range(1, 9) if not text[at - 1].isspace()):
        request = REQUEST.but(stop_strings={text[start : start + 2]})
        assert_same_text(llm.reference(request), llm.genai_strings(request, eagle(llm, shape)))


@EACH_SHAPE
def test_repetition_penalty(llm, shape):
    request = REQUEST.but(repetition_penalty=1.5)
    assert_differs(llm.reference(REQUEST), llm.reference(request))
    assert_same_tokens(llm.reference(request), llm.genai(request, eagle(llm, shape)))


@EACH_SHAPE
def test_stream_after_a_cancelled_one(llm, shape):
    llm.genai_stream(REQUEST, eagle(llm, shape), cancel_after=2)
    output = llm.genai_stream(REQUEST, eagle(llm, shape))
    assert_same_text(llm.reference(REQUEST), output)
    assert_equal(llm.reference(REQUEST)[0].text, "".join(output.rows[0].chunks), Fault.RUNTIME)


def test_chat(llm):
    chat = ChatRequest("Hello", "And then?", "Why?", max_new_tokens=8)
    assert_same_text(llm.reference(chat), llm.genai_chat(chat, eagle(llm)))


def test_sampling_from_the_best_token(llm):
    backend = eagle(llm, do_sample=True, top_k=1, rng_seed=1)
    assert_same_tokens(llm.reference(REQUEST), llm.genai(REQUEST, backend))


def test_scores(llm):
    request = REQUEST.but(logprobs=1)
    assert_same_tokens(llm.reference(request), llm.genai(request, eagle(llm)))
