"""What can be known to fail before a long download or export."""

import json
import shutil
from contextlib import closing
from typing import Any

import psutil
from tokenizers import Tokenizer

from genai_compat.check import gguf_file
from genai_compat.check.question import GENERATORS, Question
from genai_compat.environments.building import build
from genai_compat.environments.leases import lease
from genai_compat.errors import BadInput, CouldNotTest
from genai_compat.matrix.cells import Cell
from genai_compat.matrix.spec import GENAI, Spec
from genai_compat.models.described import Described
from genai_compat.models.lengths import ANSWER_TOKENS, context_length
from genai_compat.models.traits import text_config
from genai_compat.paths import cache_folder
from genai_compat.pipelines.llm.calls import load
from genai_compat.results.format import Stage
from genai_compat.stages.calls import call
from genai_compat.stages.failure import StageFailure
from genai_compat.stages.workers import genai_adapter, optimum_support

_TIMEOUT = 300
_GIB = 2**30
_F32_BYTES = 4


def require_room(question: Question) -> None:
    needed = {"memory": _memory_for_weights(question), "disk": _disk(question)}
    free = {
        "memory": psutil.virtual_memory().available,
        "disk": shutil.disk_usage(cache_folder()).free,
    }
    for what, place in (("memory", ""), ("disk", f" under {cache_folder()}")):
        if needed[what] > free[what]:
            raise CouldNotTest(
                f"{question.model.name} needs about {needed[what] / _GIB:.1f} GiB of "
                f"{what}{place}, and {free[what] / _GIB:.1f} GiB are free."
            )


def longest_in_memory(question: Question) -> int:
    """PyTorch may hold a score for each pair of tokens in each head, and all the logits."""
    text = text_config(question.source.config)
    heads, vocabulary = text.get("num_attention_heads") or 32, text.get("vocab_size") or 2**17
    free = psutil.virtual_memory().available - _memory_for_weights(question)
    # In powers of two, so that a little more or less free memory does not change the tests.
    fitting = (2**n for n in range(24) if 2**n * (heads * 2**n + vocabulary) * _F32_BYTES <= free)
    return int(max(fitting, default=1))


def require_fitting_prompts(question: Question) -> None:
    """Without a tokenizer.json only a cell can count, and the tests do."""
    source, inputs = question.source, question.inputs
    texts = [*inputs.prompts, *(conversation.text for conversation in inputs.conversations)]
    if not (texts and source.tokenizer_file and source.pipeline in GENERATORS):
        return
    counts = map(len, _tokenizer(source).encode_batch(texts))
    tokens, text = max(zip(counts, texts, strict=True))
    prompt = f"The prompt that begins {text[:40]!r} has {tokens:,} tokens"
    context, affordable = context_length(source.config), longest_in_memory(question)
    if context and tokens + ANSWER_TOKENS > context:
        raise BadInput(
            f"{prompt}, and {source.name} takes {context:,} with its answer. Shorten it."
        )
    if tokens > affordable:
        raise CouldNotTest(f"{prompt}, and the free memory is enough for {affordable:,}.")


def pipeline_refusal(model: Described, runtime: Spec) -> str:
    """GenAI has code of its own for each vision model, and refuses any other type by name."""
    if model.gguf:
        return _gguf_refusal(model, runtime)
    if model.pipeline != "vlm":
        return ""
    environment = build(runtime)
    with lease() as folder, closing(environment.child()) as child:
        shutil.copy(model.folder / "config.json", folder / "config.json")
        try:
            child.make(call(genai_adapter.read_vision_config, str(folder)), Stage.LOAD, _TIMEOUT)
        except StageFailure as failure:
            if "Unsupported" in str(failure) and model.model_type in str(failure):
                return (
                    f"GenAI {environment.packages[GENAI]} does not support {model.model_type} "
                    f"models, so no export of {model.name} will run on it. "
                    f"It says: {_last_line(failure)}"
                )
    return ""


def _gguf_refusal(model: Described, runtime: Spec) -> str:
    """A file that can have no reference is either one that GenAI refuses, or cannot be tested."""
    parts = ", ".join(gguf_file.unreferenced_parts(model))
    if not parts:
        return ""
    environment = build(runtime)
    with closing(environment.child()) as child:
        try:
            child.make(call(_load_only, model.gguf), Stage.LOAD, _TIMEOUT)
        except StageFailure as failure:
            if failure.is_machine_trouble:
                raise CouldNotTest(str(failure)) from None
            return (
                f"GenAI {environment.packages[GENAI]} does not load {model.name}, which has "
                f"{parts}. Export the checkpoint instead. It says: {_last_line(failure)}"
            )
    raise CouldNotTest(
        f"{model.name} loads, but there is no reference for a GGUF file that has {parts}. "
        "Check the checkpoint that it was made from, and export that."
    )


def _load_only(file: str) -> None:
    load(file, "CPU", {})


def ask_exporter(question: Question, cell: Cell) -> tuple[str, tuple[str, ...]]:
    """Why the cell cannot export the model, if so, and the flags that its export needs."""
    model, trust = question.model, question.trust_remote_code
    refusal = call(optimum_support.refusal, model.model_type, trust, cell.spec.ignore_caps)
    flags = call(optimum_support.flags_without_data, model.name, question.weight_format)
    with closing(build(cell.spec).child()) as child:
        try:
            # The exporter lists the parts of a diffusion model, and not the whole.
            why = "" if model.is_diffusion else child.make(refusal, Stage.EXPORT, _TIMEOUT)
            return why, () if why else tuple(child.make(flags, Stage.EXPORT, _TIMEOUT))
        except StageFailure as failure:
            if failure.is_machine_trouble:
                raise CouldNotTest(str(failure)) from None
            return f"optimum-intel does not import: {_last_line(failure)}", ()


def _tokenizer(model: Described) -> Any:
    uncut = model.read("tokenizer.json") | {"truncation": None, "padding": None}
    try:
        tokenizer = Tokenizer.from_str(json.dumps(uncut))
        # From 1.0, only a compiled tokenizer encodes.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    # The library raises nothing narrower.
    except Exception as error:
        raise BadInput(f"Cannot read {model.tokenizer_file}: {error}") from None


def _last_line(failure: StageFailure) -> str:
    return str(failure).strip().splitlines()[-1]


def _in_f32(model: Described) -> int:
    if model.gguf:
        return int(model.config["gguf_parameters"]) * _F32_BYTES
    is_half = "16" in str(model.config.get("dtype") or model.config.get("torch_dtype"))
    return model.weight_bytes * (2 if is_half and not model.is_exported else 1)


def _memory_for_weights(question: Question) -> int:
    """The reference, the exporter or a rounded copy of the reference, and GenAI each hold them."""
    return _in_f32(question.source) * (3 if question.is_compared else 1)


def _disk(question: Question) -> int:
    """The checkpoint and two exports."""
    model = question.model
    return 0 if model.is_exported or model.gguf else model.weight_bytes + _in_f32(model) * 3 // 2
