"""Tiny language models as GGUF files, which GenAI reads with no export."""

from collections.abc import Mapping, Sequence
from typing import Any

from genai_compat.models.recipe import Limit, Recipe, Tiny

FILE = "model.gguf"
GENAI_READS = Limit("openvino-genai>=2025.2", "GenAI reads GGUF files from 2025.2")
WRITABLE = Limit("gguf", "it writes and reads the file", is_extra=True)
TRANSFORMERS_READS = (
    Limit("transformers>=4.45", "before, it reads few GGUF files or none"),
    WRITABLE,
    Limit("accelerate", "transformers loads a GGUF file with it", is_extra=True),
)
_QWEN3_IS_READ = (
    Limit("openvino-genai>=2025.3", "GenAI reads Qwen3 files from 2025.3"),
    Limit("transformers>=4.55", "4.53 and earlier read no Qwen3 file"),
)
NORMAL, CONTROL, USER_DEFINED = 1, 3, 4
"""Values of `tokenizer.ggml.token_type`."""

_LAYERS, _HEADS = 2, 4
# A K-quant block spans 256 columns.
_NARROW, _WIDE = 64, 256
_MERGES = ["t h", "th e", "i n", "e r"]
# As byte-level BPE spells them: "Ġ" is a space and "Ċ" a newline.
_ORDINARY = [*map(chr, range(33, 127)), "Ġ", "Ċ", *(merge.replace(" ", "") for merge in _MERGES)]
_TOKENS = [*_ORDINARY, "<|endoftext|>", "<|im_start|>", "<|im_end|>"]
PAD_ID, START_ID, END_ID = range(len(_ORDINARY), len(_TOKENS))
_QUIET = ((PAD_ID, 0.1), (START_ID, 0.1), (END_ID, 0.1))
_VOCABULARY = {
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": "qwen2",
    "tokenizer.ggml.tokens": _TOKENS,
    "tokenizer.ggml.token_type": [NORMAL] * len(_ORDINARY) + [CONTROL] * 3,
    "tokenizer.ggml.merges": _MERGES,
    "tokenizer.ggml.padding_token_id": PAD_ID,
    "tokenizer.ggml.bos_token_id": START_ID,
    "tokenizer.ggml.eos_token_id": END_ID,
    "tokenizer.chat_template": (
        "{% for message in messages %}"
        "{{ '<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>\n' }}"
        "{% endfor %}"
        "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
    ),
}
_QKV = ("attn_q", "attn_k", "attn_v")
_MLP = ("ffn_gate", "ffn_up", "ffn_down")


def gguf_file(metadata: Mapping[str, Any], **content: Any) -> Tiny:
    """A key of the metadata whose value is None is left out."""
    stated = {key: value for key, value in metadata.items() if value is not None}
    plain = {"tensors": {}, "type": "F16", "has_whole_offsets": False, "tensors_per_part": 0}
    return Tiny({FILE: plain | {"metadata": stated, "token_scales": _QUIET} | content}, ())


def tiny_gguf(
    architecture: str,
    kind: str = "F16",
    suffix: str = "",
    *,
    settings: Mapping[str, Any] = {},
    metadata: Mapping[str, Any] = {},
    kinds: Mapping[str, str] = {},
    biased: Sequence[str] = (),
    is_tied: bool = False,
    has_rope_divisors: bool = False,
    limits: Sequence[Limit] = (),
    is_quick: bool = False,
    **content: Any,
) -> Recipe:
    """Its matrices have the type `kind`, but for those in `kinds`, such as {"output": "Q6_K"}.

    `settings` are the keys that begin with the architecture's name, and `metadata` any others.
    """
    width = _WIDE if any(each.endswith("_K") for each in (kind, *kinds.values())) else _NARROW
    own = {
        "context_length": 1024,
        "block_count": _LAYERS,
        "embedding_length": width,
        "feed_forward_length": width,
        "attention.head_count": _HEADS,
        "attention.head_count_kv": 2,
        "attention.layer_norm_rms_epsilon": 1e-5,
        "rope.freq_base": 10000.0,
        **settings,
    }
    head = own.get("attention.key_length", width // _HEADS)
    layer = _layer(width, head, own["attention.head_count_kv"], biased)
    if architecture == "qwen3":
        layer |= {"attn_q_norm.weight": [head], "attn_k_norm.weight": [head]}
    vocabulary = len(metadata.get("tokenizer.ggml.tokens", _TOKENS))
    shapes = {"token_embd.weight": [vocabulary, width], "output_norm.weight": [width]}
    shapes |= {f"blk.{n}.{name}": layer[name] for n in range(_LAYERS) for name in layer}
    shapes |= {} if is_tied else {"output.weight": [vocabulary, width]}
    shapes |= {"rope_freqs.weight": [head // 2]} if has_rope_divisors else {}
    tensors = {
        name: [shape, kinds.get(name.split(".")[-2], kind) if len(shape) > 1 else "F32"]
        for name, shape in shapes.items()
    }
    keys = {"general.architecture": architecture, "general.name": "tiny", **_VOCABULARY}
    keys |= {f"{architecture}.{key}": value for key, value in own.items()} | dict(metadata)
    return Recipe(
        "-".join(filter(None, ["gguf", architecture, kind.lower(), suffix])),
        "llm",
        gguf_file(keys, tensors=tensors, type=kind, **content),
        (GENAI_READS, *TRANSFORMERS_READS, *_QWEN3_IS_READ * (architecture == "qwen3"), *limits),
        gguf=FILE,
        is_quick=is_quick,
    )


def _layer(width: int, head: int, key_heads: int, biased: Sequence[str]) -> dict[str, list[int]]:
    rows = {"attn_q": head * _HEADS, "attn_k": head * key_heads, "attn_v": head * key_heads}
    matrices = {name: [rows.get(name, width), width] for name in (*_QKV, *_MLP)}
    matrices["attn_output"] = [width, head * _HEADS]
    return {
        **{f"{name}.weight": shape for name, shape in matrices.items()},
        **{f"{name}.bias": matrices[name][:1] for name in biased},
        **{f"{name}.weight": [width] for name in ("attn_norm", "ffn_norm")},
    }


LLAMA = tiny_gguf("llama", tensors_per_part=8)
QWEN2 = tiny_gguf("qwen2", "Q8_0", biased=_QKV, is_tied=True, is_quick=True)
# transformers takes every Qwen3 file to have heads of 128, as the published ones do.
QWEN3 = tiny_gguf("qwen3", "Q4_0", settings={"attention.key_length": 128})
ARCHITECTURES = (LLAMA, QWEN2, QWEN3)

# All are Llama files, in which GenAI must also put the rows of Q and K back in order.
QUANTIZED = (
    tiny_gguf("llama", "Q8_0"),
    tiny_gguf("llama", "Q4_0", "tied", is_tied=True),
    tiny_gguf("llama", "Q4_1"),
    tiny_gguf("llama", "Q4_1", "whole-offsets", has_whole_offsets=True),
    tiny_gguf("llama", "Q4_K"),
    tiny_gguf("llama", "Q4_K", "whole-offsets", has_whole_offsets=True),
    tiny_gguf("llama", "Q6_K", "aligned", metadata={"general.alignment": 256}),
    # Real files mix types. GenAI reads more of them for these two tables than for a layer.
    tiny_gguf("llama", "Q4_0", "mixed", kinds={"attn_v": "Q6_K", "output": "F32", "ffn_up": "F16"}),
    tiny_gguf("llama", "Q8_0", "bf16-embeddings", kinds={"token_embd": "BF16"}),
)
UNREAD_TYPES = tuple(
    tiny_gguf("llama", kind) for kind in ("F32", "BF16", "Q5_0", "Q5_1", "Q2_K", "Q3_K", "Q5_K")
)

_YARN = {"type": "yarn", "factor": 4.0, "original_context_length": 256}
_YARN_IS_WHOLE = Limit("transformers>=4.51", "4.50 and earlier ignore YaRN's original length")
_LINEAR = {"type": "linear", "factor": 4.0}
_UNGROUPED = {"attention.head_count_kv": _HEADS, "rope.freq_base": None}
VARIANTS = (
    tiny_gguf("llama", "F16", "attention-biases", biased=(*_QKV, "attn_output")),
    tiny_gguf("llama", "F16", "mlp-biases", biased=_MLP),
    tiny_gguf("llama", "F16", "head-size", settings={"attention.key_length": 32}),
    tiny_gguf("llama", "F16", "epsilon", settings={"attention.layer_norm_rms_epsilon": 0.1}),
    tiny_gguf("llama", "F16", "ungrouped", settings=_UNGROUPED),
    tiny_gguf("llama", "F16", "rope-base", settings={"rope.freq_base": 500.0}),
    tiny_gguf("llama", "F16", "rope-divisors", has_rope_divisors=True),
    *(
        tiny_gguf(
            "llama",
            "F16",
            f"rope-{scaling['type']}",
            settings={f"rope.scaling.{key}": value for key, value in scaling.items()},
            limits=[_YARN_IS_WHOLE] * (scaling is _YARN),
        )
        for scaling in (_LINEAR, _YARN)
    ),
)
"""Each differs from LLAMA in what its name says. "ungrouped" also names no RoPE base."""

TERSE = tiny_gguf("llama", "F16", "terse", token_scales=(*_QUIET, (END_ID, 20.0)))
FOREIGN = (
    tiny_gguf("gemma"),
    tiny_gguf("llama", "F16", "sentencepiece", metadata={"tokenizer.ggml.model": "llama"}),
)
"""An architecture and a tokenizer that GenAI does not read."""
