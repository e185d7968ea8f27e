"""Realistic faults, each with the tests that are to catch it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import numpy as np

GREEDY = "tests/llm/test_greedy.py::test_greedy[llama-stateful]"
BATCH = "tests/llm/test_greedy.py::test_batch_of_unequal_lengths[llama-stateful]"
BEAMS = "tests/llm/test_beams.py::test_beams[llama-stateful]"
CHAT = "tests/llm/test_chat.py::test_three_turns[llama-stateful]"
IMAGE = "tests/vlm/test_images.py::test_one_image[llava-paged]"
SPEECH = "tests/whisper/test_transcription.py::test_short[whisper-random]"
FAST = "tests/llm/test_backends.py::test_"
EMBEDDINGS = "tests/wwb/test_retrieval.py::test_embeddings[minilm-MEAN]"


@dataclass(frozen=True)
class Fault:
    name: str
    test: str
    located: str | None = None
    """Where the mismatch must say that the fault lies."""
    says: str = ""
    """What its message must hold."""
    recipe: Callable | None = None
    """Changes what is exported, while the reference keeps the original."""
    export: Callable | None = None
    """Damages a copy of the exported folder."""
    backend: Callable | None = None
    """Changes how GenAI's pipeline is made."""
    request: Callable | None = None
    """Changes, in place, what GenAI is asked."""
    answer: Callable | None = None
    """Changes, in place, what GenAI answers."""


def edited(file, edit):
    def recipe(original):
        files = json.loads(json.dumps(original.checkpoint.files))
        edit(files[file])
        return replace(original, checkpoint=replace(original.checkpoint, files=files))

    return recipe


def configured(**values):
    return edited("config.json", lambda config: config.update(values))


def retemplated(config):
    config["chat_template"] = config["chat_template"].replace("<|im_end|>\n", "<|im_end|>")


def without_merge(tokenizer):
    """The token goes too, or the converted tokenizer would still find it in the vocabulary."""
    tokenizer["model"]["merges"].remove("i n")
    tokenizer["model"]["vocab"]["unused"] = tokenizer["model"]["vocab"].pop("in")


def rewritten(file, **values):
    def damage(folder):
        (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | values))

    return damage


def weights(folder, model, part):
    """The first matrix of the export whose name holds `part`, mapped for writing."""
    for layer in ElementTree.parse(folder / f"{model}.xml").iter("layer"):
        data = layer.find("data")
        if layer.get("type") == "Const" and part in layer.get("name") and "," in data.get("shape"):
            offset, count = int(data.get("offset")), int(data.get("size")) // 4
            return np.memmap(folder / f"{model}.bin", np.float32, "r+", offset, (count,))
    raise LookupError(part)


def scaled(model, part, factor):
    def damage(folder):
        weights(folder, model, part)[:] *= factor

    return damage


def swap_keys_and_values(folder):
    keys, values = (weights(folder, "openvino_model", f"0.self_attn.{x}_proj") for x in "kv")
    keys[:], values[:] = values.copy(), keys.copy()


def ignored(option):
    return lambda request: request["options"].pop(option, None)


def changed(field, change, row=0):
    def alter(rows):
        rows[row][field] = change(rows[row][field])

    return alter


def on_images(change):
    def alter(request):
        request["turns"] = [turn | {"images": change(turn["images"])} for turn in request["turns"]]

    return alter


def later(segments):
    return [segment | {"start": segment["start"] + 0.02} for segment in segments]


def without(*names):
    """A runtime that takes these properties and options, and does nothing with them."""

    def backend(sound):
        properties = {name: value for name, value in sound.properties.items() if name not in names}
        scheduler = properties.get("scheduler_config", {})
        if scheduler.keys() & set(names):
            properties["scheduler_config"] = scheduler | dict.fromkeys(names, False)
        return replace(sound, properties=properties)

    def request(arguments):
        for name in names:
            arguments.get("options", {}).pop(name, None)

    return {"backend": backend, "request": request}


def other_pooling(backend):
    return replace(backend, properties=backend.properties | {"pooling": "CLS"})


def ignoring(option, test):
    return Fault(f"ignored-{option.replace('_', '-')}", f"tests/{test}", request=ignored(option))


FAULTS = [
    Fault("wrong-rope-base", GREEDY, "export", recipe=configured(rope_theta=100000.0)),
    Fault("wrong-activation", GREEDY, "export", recipe=configured(hidden_act="gelu")),
    Fault("wrong-norm-epsilon", GREEDY, "export", recipe=configured(rms_norm_eps=0.01)),
    Fault(
        "lost-sliding-window",
        "tests/llm/test_greedy.py::test_long_prompt[mistral-stateful]",
        "export",
        recipe=configured(sliding_window=1024),
    ),
    Fault(
        "dropped-merge",
        "tests/llm/test_greedy.py::test_batch_of_unequal_lengths[llama-stateful]",
        "tokenizer",
        recipe=edited("tokenizer.json", without_merge),
    ),
    Fault("changed-chat-template", CHAT, recipe=edited("tokenizer_config.json", retemplated)),
    Fault(
        "decomposed-attention",
        "tests/llm/test_graph.py::test_attention_is_fused[phi]",
        recipe=lambda original: replace(original, attention="eager"),
    ),
    Fault("perturbed-weight", GREEDY, "export", export=scaled("openvino_model", "q_proj", 1.1)),
    Fault("swapped-weights", GREEDY, "export", export=swap_keys_and_values),
    Fault(
        "wrong-eos-id",
        "tests/llm/test_stopping.py::test_end_of_sequence[llama-terse]",
        export=rewritten("generation_config.json", eos_token_id=100),
    ),
    Fault(
        "wrong-image-mean",
        IMAGE,
        export=rewritten("preprocessor_config.json", image_mean=[0.5, 0.5, 0.5]),
    ),
    Fault(
        "perturbed-projector",
        "tests/vlm/test_images.py::test_resized_content[llava-paged]",
        "export",
        export=scaled("openvino_vision_embeddings_model", "linear_2", 1.1),
    ),
    Fault(
        "perturbed-audio-encoder",
        SPEECH,
        "export",
        export=scaled("openvino_encoder_model", "conv1", 1.2),
    ),
    ignoring("repetition_penalty", "llm/test_options.py::test_repetition_penalty[llama-1.8]"),
    ignoring("min_new_tokens", "llm/test_stopping.py::test_min_new_tokens[llama]"),
    ignoring("ignore_eos", "llm/test_stopping.py::test_ignore_eos[llama-terse]"),
    ignoring("stop_token_ids", "llm/test_stopping.py::test_stop_token[llama]"),
    ignoring(
        "include_stop_str_in_output",
        "llm/test_stopping.py::test_stop_string[llama-one-token-included]",
    ),
    ignoring("length_penalty", "llm/test_beams.py::test_length_penalty[llama-terse-2.0-paged]"),
    ignoring("top_p", "llm/test_sampling.py::test_top_p_is_the_support[llama]"),
    ignoring("temperature", "llm/test_sampling.py::test_frequencies[llama-0.5]"),
    ignoring("rng_seed", "llm/test_sampling.py::test_the_seed_decides[llama]"),
    ignoring("task", "whisper/test_transcription.py::test_translation[whisper-random]"),
    Fault(
        "ignored-system-prompt",
        "tests/llm/test_chat.py::test_system_prompt[llama]",
        request=lambda request: request.update(system=""),
    ),
    Fault(
        "swapped-image-channels",
        IMAGE,
        "runtime",
        request=on_images(lambda images: [image[..., ::-1] for image in images]),
    ),
    Fault(
        "swapped-images",
        "tests/vlm/test_images.py::test_two_images_in_order[llava-paged]",
        request=on_images(lambda images: images[::-1]),
    ),
    Fault(
        "ignored-prefix-caching", FAST + "prefix_caching[llama]", **without("enable_prefix_caching")
    ),
    Fault(
        "ignored-prompt-lookup",
        FAST + "prompt_lookup[llama]",
        **without("prompt_lookup", "num_assistant_tokens", "max_ngram_size"),
    ),
    *(
        Fault(
            f"ignored-{draft}",
            FAST + f"speculative_decoding[llama-{draft}]",
            **without("draft_model", "num_assistant_tokens"),
        )
        for draft in ("good-draft", "poor-draft")
    ),
    Fault(
        "ignored-adapter",
        FAST + "lora_adapter_equals_merged_weights[llama-paged]",
        **without("adapter", "adapter_scale"),
    ),
    Fault(
        "ignored-tools",
        "tests/llm/test_chat.py::test_tools_and_their_results[llama-paged]",
        "runtime",
        request=lambda request: request.update(tools=[]),
    ),
    Fault("wrong-pooling", EMBEDDINGS, "runtime", backend=other_pooling),
    Fault(
        "perturbed-embedder", EMBEDDINGS, "export", export=scaled("openvino_model", "query", 1.01)
    ),
    Fault(
        "perturbed-reranker",
        "tests/wwb/test_retrieval.py::test_reranking[minilm-reranker]",
        "export",
        export=scaled("openvino_model", "query", 1.01),
    ),
    # Scaling every logit leaves their order, and so every token, as it was.
    Fault(
        "moved-scores",
        GREEDY,
        "export",
        "The score",
        export=scaled("openvino_model", "lm_head", 1.01),
    ),
    Fault(
        "moved-vision-scores",
        IMAGE,
        "export",
        "The score",
        export=scaled("openvino_language_model", "lm_head", 1.01),
    ),
    Fault("lost-last-token", GREEDY, "runtime", answer=changed("tokens", lambda ids: ids[:-1])),
    Fault("empty-answer", GREEDY, "runtime", answer=changed("tokens", lambda _: [])),
    Fault("wrong-second-row", BATCH, "runtime", answer=changed("tokens", lambda x: x[::-1], row=1)),
    Fault("lost-beam", BEAMS, answer=list.pop),
    Fault("wrong-beam-score", BEAMS, answer=changed("score", lambda score: score * 1.05, row=2)),
    Fault("lost-last-turn-text", CHAT, answer=changed("text", lambda text: text[:-1], row=2)),
    Fault(
        "lost-stream-chunk",
        "tests/llm/test_streaming.py::test_chunks_add_up_to_the_answer[llama-paged]",
        answer=changed("chunks", lambda chunks: chunks[1:]),
    ),
    Fault(
        "shifted-timestamps",
        "tests/whisper/test_timestamps.py::test_segments[whisper-tiny]",
        answer=changed("segments", later),
    ),
    Fault(
        "truncated-answer-in-wwb",
        "tests/wwb/test_tiny_models.py::test_text[llama]",
        answer=changed("tokens", lambda ids: ids[:12], row=3),
    ),
]
