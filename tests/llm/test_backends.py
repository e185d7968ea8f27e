"""The faster ways to generate must not change a single token, and each must really be used."""

import pytest

from genai_compat.compare import assert_differs, assert_same_text, assert_same_tokens
from genai_compat.models.real import SMOLLM2
from genai_compat.models.tiny_llms import ARCHITECTURES, LLAMA, LLAMA_DRAFT, LLAMA_WITH_LORA
from genai_compat.stages import backends
from genai_compat.subjects import ChatRequest, TextRequest

REQUEST = TextRequest("The capital of France is")
BATCH = TextRequest("Hi", "Once upon a time there was a king who", "1, 2,", max_new_tokens=12)
# A penalty below 1 makes the answer repeat the prompt, which gives a lookup something to find.
REPETITIVE = TextRequest(
    "the cat sat on the mat, the cat sat on the", max_new_tokens=16, repetition_penalty=0.6
)
PREFIX = "prefix that is long enough to fill two blocks of the cache, and a little more: "


@pytest.mark.models(*ARCHITECTURES, SMOLLM2)
def test_continuous_batching(llm):
    assert_same_tokens(llm.reference(BATCH), llm.genai(BATCH, backends.CONTINUOUS_BATCHING))


def steps_to_first_token(pipe, prompt):
    config = pipe.get_config()
    config.max_new_tokens = 1
    ids = pipe.get_tokenizer().encode(prompt).input_ids
    # A request is dropped with its handle.
    handle, steps = pipe.add_request(0, ids, config), 0
    while pipe.has_non_finished_requests():
        pipe.step()
        steps += 1
    handle.read_all()
    return steps


@pytest.mark.models(LLAMA)
def test_prefix_caching(llm):
    # The batcher takes 16 tokens a step, so its steps show how much of a prompt it computed.
    batcher = backends.PREFIX_CACHING + backends.CONTINUOUS_BATCHING
    for backend in (backends.PREFIX_CACHING, batcher):
        for ending in ("first", "second", "first"):
            request = TextRequest(f"A {PREFIX}{ending}")
            assert_same_tokens(llm.reference(request), llm.genai(request, backend))
    cached, new = (
        llm.in_runtime(steps_to_first_token, f"{start} {PREFIX}third", backend=batcher)
        for start in "AB"
    )
    assert cached < new, "the cached prefix was computed again"


@pytest.mark.models(LLAMA, SMOLLM2)
def test_prompt_lookup(llm):
    output = llm.genai(REPETITIVE, backends.PROMPT_LOOKUP)
    assert_same_tokens(llm.reference(REPETITIVE), output)
    assert output.rows[0].passes < len(output.rows[0].tokens), "no token came from the prompt"


@pytest.mark.models(LLAMA)
@pytest.mark.requires("openvino-genai>=2026.2", reason="earlier scores include the penalty")
def test_prompt_lookup_scores(llm):
    request = REPETITIVE.but(logprobs=1)
    assert_same_tokens(llm.reference(request), llm.genai(request, backends.PROMPT_LOOKUP))


@pytest.mark.models(LLAMA)
@pytest.mark.parametrize(
    ("draft", "passes"),
    # A pass checks four proposals and adds a token, so the 24 tokens take 6 passes at the least.
    [(LLAMA, range(5, 8)), (LLAMA_DRAFT, range(8, 24))],
    ids=["good-draft", "poor-draft"],
)
def test_speculative_decoding(llm, draft, passes):
    request = REQUEST.but(logprobs=0)
    output = llm.genai(request, backends.speculative(llm.sibling(draft).export))
    assert_same_tokens(llm.reference(request), output)
    assert output.rows[0].passes in passes, "the draft's tokens were not taken as expected"


@pytest.mark.models(LLAMA)
def test_speculative_scores(llm):
    backend = backends.speculative(llm.sibling(LLAMA_DRAFT).export)
    assert_same_tokens(llm.reference(REQUEST), llm.genai(REQUEST, backend))


@pytest.mark.models(LLAMA)
@pytest.mark.parametrize(
    "backend", [*backends.ATTENTION_BACKENDS, backends.CONTINUOUS_BATCHING], ids=str
)
def test_lora_adapter_equals_merged_weights(llm, backend):
    merged = llm.sibling(LLAMA_WITH_LORA)
    adapted = backends.with_adapter(backend, merged.checkpoint / "adapter.safetensors")
    assert_differs(llm.reference(REQUEST), merged.reference(REQUEST))
    assert_same_tokens(merged.reference(REQUEST), llm.genai(REQUEST, adapted))


@pytest.mark.models(LLAMA)
def test_fast_path_in_a_stream_and_a_chat(llm):
    backend = backends.PROMPT_LOOKUP
    assert_same_text(llm.reference(REPETITIVE), llm.genai_stream(REPETITIVE, backend))
    chat = ChatRequest(*REPETITIVE.prompts, "And then?", max_new_tokens=8)
    assert_same_text(llm.reference(chat), llm.genai_chat(chat, backend))


def errors_of_failing_batches(pipe, rounds):
    """No list holds so many scores, so the sampler fails for each request."""
    config, errors = pipe.get_generation_config(), 0
    config.max_new_tokens, config.repetition_penalty, config.logprobs = 2, 1.5, 2**63
    for _ in range(rounds):
        try:
            pipe.generate(["Hi"] * 16, config)
        except ValueError:
            errors += 1
    return errors


@pytest.mark.models(LLAMA)
@pytest.mark.requires("openvino-genai>=2025.1", reason="earlier releases sample in one thread")
def test_error_in_a_batch(llm):
    """Many rounds, since it takes a race between the sampler's threads to go wrong."""
    rounds = 2000
    assert llm.in_runtime(errors_of_failing_batches, rounds, backend=backends.PAGED) == rounds
