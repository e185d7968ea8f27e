"""What a result says beside its tokens: log-probabilities, finish reasons and counts."""

from dataclasses import dataclass

import pytest

from genai_compat.compare import assert_close, assert_same_cases
from genai_compat.compare.margins import F32_MARGIN
from genai_compat.models.tiny_llms import LLAMA, LLAMA_DRAFT
from genai_compat.stages import backends
from genai_compat.stages.backends import ATTENTION_BACKENDS, CONTINUOUS_BATCHING
from genai_compat.stages.calls import call
from genai_compat.stages.workers.genai_adapter import text_config
from genai_compat.subjects import TextRequest

pytestmark = pytest.mark.models(LLAMA)

# The batcher takes 16 tokens a step, so it splits the long prompt.
SHORT, LONG = "Why not?", "Once upon a time there was a king who had three sons."
PLAIN = {"apply_chat_template": False, "max_new_tokens": 8}


def score_each_token(model, tokens):
    """A row for each token but the first, with its log-probability as the score."""
    import torch

    with torch.no_grad():
        logits = model(input_ids=torch.tensor([tokens]), attention_mask=torch.ones(1, len(tokens)))
    chances = logits.logits[0].log_softmax(-1)
    pairs = enumerate(tokens[1:])
    return [
        {"text": "", "tokens": [token], "score": float(chances[i, token])} for i, token in pairs
    ]


@dataclass
class ScoringRequest:
    tokens: list

    def ask(self, witness):
        return call(score_each_token, witness.model, self.tokens)


def read_while_stepping(pipe, prompt, options):
    handle = pipe.add_request(0, prompt, text_config(pipe.get_config(), options))
    parts = []
    while pipe.has_non_finished_requests():
        pipe.step()
        while handle.can_read():
            parts += handle.read().values()
    return {
        "tokens": [token for part in parts for token in part.generated_ids],
        "log_probs": [each for part in parts for each in part.generated_log_probs],
        "reasons": [part.finish_reason.name for part in parts],
    }


@pytest.mark.parametrize(
    "options",
    [{}, {"echo": True}, {"echo": True, "max_new_tokens": 0}],
    ids=["answer", "echo", "only-echo"],
)
@pytest.mark.parametrize("prompt", [SHORT, LONG], ids=["short", "split"])
def test_log_probability_of_each_token(llm, prompt, options):
    (row,) = llm.reference(TextRequest(prompt, **PLAIN))
    scores = [each.score for each in llm.reference(ScoringRequest(row.prompt_tokens + row.tokens))]
    options = PLAIN | {"logprobs": 1} | options
    start = 0 if options.get("echo") else len(row.prompt_tokens)
    end = len(row.prompt_tokens) + options["max_new_tokens"]
    seen = llm.on_shared_pipeline(read_while_stepping, prompt, options, backend=CONTINUOUS_BATCHING)
    tokens = (row.prompt_tokens + row.tokens)[start:end]
    assert_same_cases({"tokens": tokens}, {"tokens": seen["tokens"]})
    # Nothing predicts the first token of a prompt, and GenAI marks it with 1.
    assert_close([1.0, *scores][start:end], seen["log_probs"], F32_MARGIN)


def endings(llm):
    """Options that end the answer in each way, with the reason that GenAI is to give."""
    (row,) = llm.reference(TextRequest(LONG, **PLAIN))
    return {
        "max_new_tokens": ({}, "LENGTH"),
        "stop token": ({"stop_token_ids": [row.tokens[3]]}, "STOP"),
        "stop string": ({"stop_strings": [row.text[3:5]]}, "STOP"),
        "stop token at the limit": (
            {"stop_token_ids": row.tokens[:1], "max_new_tokens": 1},
            "STOP",
        ),
    }


def test_finish_reason_of_a_handle(llm):
    expected, actual = {}, {}
    for name, (options, reason) in endings(llm).items():
        seen = llm.on_shared_pipeline(
            read_while_stepping, LONG, PLAIN | options, backend=CONTINUOUS_BATCHING
        )
        expected[name], actual[name] = (
            [reason],
            [each for each in seen["reasons"] if each != "NONE"],
        )
    assert_same_cases(expected, actual)


def finish_reasons(pipe, prompts, options, reply=None):
    import openvino_genai as genai

    streamer = reply and (lambda _: getattr(genai.StreamingStatus, reply))
    result = pipe.generate(prompts, text_config(pipe.get_generation_config(), options), streamer)
    return [reason.name for reason in result.finish_reasons]


@pytest.mark.requires("openvino-genai>=2026.2", reason="results have them from 2026.2")
@pytest.mark.parametrize("backend", ATTENTION_BACKENDS, ids=str)
def test_finish_reasons(llm, backend):
    def ask(prompts, options, reply=None):
        arguments = prompts, PLAIN | options, reply
        return llm.on_shared_pipeline(finish_reasons, *arguments, backend=backend)

    cases = {name: ([reason], ask([LONG], each)) for name, (each, reason) in endings(llm).items()}
    long, short = llm.reference(TextRequest(LONG, SHORT, **PLAIN))
    only_in_long = {"stop_token_ids": [min(set(long.tokens) - set(short.tokens))]}
    cases["batch"] = ["LENGTH", "STOP"], ask([SHORT, LONG], only_in_long)
    cases["beams"] = ["LENGTH"] * 2, ask([LONG], {"num_beams": 2, "num_return_sequences": 2})
    cases["streamer"] = ["STOP"], ask([LONG], {"max_new_tokens": 400}, "STOP")
    assert_same_cases(*({name: case[side] for name, case in cases.items()} for side in (0, 1)))


def counts(pipe, prompts, options):
    metrics = pipe.generate(
        prompts, text_config(pipe.get_generation_config(), options)
    ).perf_metrics
    return {"input": metrics.get_num_input_tokens(), "new": metrics.get_num_generated_tokens()}


@pytest.mark.parametrize("prompts", [[LONG], ["1234", "5678"]], ids=["one", "batch"])
@pytest.mark.parametrize("path", ["stateful", "paged", "prompt-lookup", "speculative"])
def test_token_counts(llm, path, prompts):
    backend = {
        "stateful": backends.STATEFUL,
        "paged": backends.PAGED,
        "prompt-lookup": backends.PROMPT_LOOKUP,
        "speculative": backends.speculative(llm.sibling(LLAMA_DRAFT).export),
    }[path]
    rows = llm.reference(TextRequest(*prompts, **PLAIN))
    expected = {
        "input": sum(len(row.prompt_tokens) for row in rows),
        "new": sum(len(row.tokens) for row in rows),
    }
    for _ in ("new", "used"):
        seen = llm.on_shared_pipeline(counts, prompts, PLAIN | backend.options, backend=backend)
        assert_same_cases(expected, seen)
