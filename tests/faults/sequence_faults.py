"""Planted faults for the tests of sequences, running batches and single features."""

from dataclasses import replace

from catalogue import Fault


def without_finish_chat(request):
    for move in request["moves"]:
        if move["entry"] == "finish_chat":
            move["entry"] = "start_chat"


def stopping_for_cancelling(request):
    for move in request["moves"]:
        move["streamer"] = move["streamer"].replace("CANCEL", "STOP")


def with_the_first_picture(request):
    request["media"]["b"] = request["media"]["a"]


def with_the_first_language(request):
    for move in request["moves"]:
        move["options"]["language"] = "<|en|>"


def swapped_answers(batch):
    rows = batch["rows"]
    rows["request 0"], rows["request 47"] = rows["request 47"], rows["request 0"]


def presence_for_frequency(request):
    request["options"]["presence_penalty"] = request["options"].pop("frequency_penalty")


def with_late_eviction(backend):
    scheduler = backend.properties["scheduler_config"]
    eviction = scheduler["cache_eviction_config"] | {"max_cache_size": 160}
    properties = {"scheduler_config": scheduler | {"cache_eviction_config": eviction}}
    return replace(backend, properties=properties)


FAULTS = [
    Fault(
        "chat-never-ends",
        "tests/llm/test_sequences.py::test_pairs_in_a_chat[llama-paged-finish]",
        request=without_finish_chat,
    ),
    Fault(
        "cancelled-turn-is-kept",
        "tests/llm/test_sequences.py::test_pairs_in_a_chat[llama-stateful-cancelled]",
        request=stopping_for_cancelling,
    ),
    Fault(
        "stale-picture",
        "tests/vlm/test_sequences.py::test_pairs[llava-paged-image-argument]",
        request=with_the_first_picture,
    ),
    Fault(
        "stale-language",
        "tests/whisper/test_sequences.py::test_pairs[whisper-random-keywords]",
        request=with_the_first_language,
    ),
    Fault(
        "answers-change-places",
        "tests/llm/test_running_batch.py::test_full_cache[llama-split-greedy]",
        answer=swapped_answers,
    ),
    Fault(
        "frequency-counts-once",
        "tests/llm/test_penalties.py::test_presence_and_frequency[llama-paged-frequency]",
        request=presence_for_frequency,
    ),
    Fault(
        "eviction-comes-late",
        "tests/llm/test_lossy_cache.py::test_eviction[llama-sum]",
        backend=with_late_eviction,
    ),
    Fault(
        "log-probabilities-are-shifted",
        "tests/llm/test_results.py::test_log_probability_of_each_token[llama-split-echo]",
        answer=lambda seen: seen["log_probs"].append(seen["log_probs"].pop(0)),
    ),
    Fault(
        "grammar-is-too-wide",
        "tests/llm/test_grammars.py::test_grammar[llama-paged-regex]",
        request=lambda request: request["fields"].update(regex="[0-9]-[a-z]+"),
    ),
    Fault(
        "parser-keeps-reasoning",
        "tests/llm/test_parsers.py::test_reasoning[llama-open-strip]",
        request=lambda request: request["arguments"].update(keep_original_content=True),
    ),
]
