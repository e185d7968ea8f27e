"""Planted faults for the tests of GGUF files."""

from catalogue import Fault, edited

MODEL = "tests/llm/test_gguf.py::"
TOKENIZER = "tests/llm/test_gguf_tokenizers.py::test_"


def stating(key, value):
    return edited("model.gguf", lambda file: file["metadata"].update({key: value}))


def without(part):
    def edit(file):
        file["tensors"] = {name: each for name, each in file["tensors"].items() if part not in name}

    return edited("model.gguf", edit)


def coarser(file):
    file["tensors"]["blk.0.ffn_down.weight"][1] = "Q4_0"


def always_skipping(request):
    if "skip_special_tokens" in request:
        request["skip_special_tokens"] = True


FAULTS = [
    Fault(
        "gguf-rope-base-is-not-read",
        f"{MODEL}test_setting[gguf-llama-f16-rope-base]",
        "runtime",
        recipe=stating("llama.rope.freq_base", 10000.0),
    ),
    Fault(
        "gguf-key-bias-is-lost",
        f"{MODEL}TestArchitecture::test_greedy[gguf-qwen2-q8_0-stateful]",
        "runtime",
        recipe=without("attn_k.bias"),
    ),
    Fault(
        "gguf-head-is-tied-by-mistake",
        f"{MODEL}TestArchitecture::test_greedy[gguf-llama-f16-paged]",
        recipe=edited("model.gguf", lambda file: file["tensors"].pop("output.weight")),
    ),
    Fault(
        "gguf-matrix-loses-bits",
        f"{MODEL}test_quantization[gguf-llama-q8_0]",
        recipe=edited("model.gguf", coarser),
    ),
    Fault(
        "gguf-pre-tokenizer-is-not-read",
        f"{TOKENIZER}pre_tokenizer[gguf-smollm]",
        "tokenizer",
        recipe=stating("tokenizer.ggml.pre", "default"),
    ),
    Fault(
        "gguf-control-tokens-are-always-skipped",
        f"{TOKENIZER}decoding_added_tokens[gguf-qwen2-control-keeping]",
        "tokenizer",
        request=always_skipping,
    ),
]
