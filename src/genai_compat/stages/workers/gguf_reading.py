"""Reading a GGUF file with transformers.

transformers reads a file's weights, but only some of its settings: no RoPE scaling, no biases of
Llama, no head size of Qwen3, no pre-tokenizer. GenAI drops some of the same, so the two would
be wrong and agree. `describe` therefore writes all that the file says as transformers' own files.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genai_compat.stages.workers.hf_adapter import release

if TYPE_CHECKING:
    import torch
    import transformers

Table = dict[str, Any]

ARCHITECTURES = ("llama", "qwen2", "qwen3")
"""Those whose settings `describe` knows in full."""
_CONTROL, _USER_DEFINED = 3, 4
SETTINGS = {
    "context_length": "max_position_embeddings",
    "block_count": "num_hidden_layers",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
    "attention.key_length": "head_dim",
    "attention.layer_norm_rms_epsilon": "rms_norm_eps",
    "rope.freq_base": "rope_theta",
}
_ROLES = {"bos": "bos", "eos": "eos", "padding": "pad"}

_GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_QWEN2 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
PRE_TOKENIZERS = {
    "qwen2": [_QWEN2],
    "deepseek-r1-qwen": [_QWEN2],
    "smollm": [r"\p{N}", _GPT2],
    "llama-bpe": [_QWEN2.replace(r"|\p{N}|", r"|\p{N}{1,3}|")],
    "gpt-2": [_GPT2],
    "default": [r"[\p{P}\$\+<=>\^~\|]+", _GPT2, r"\p{N}+", "[0-9][0-9][0-9]"],
}
"""The patterns at which each value of `tokenizer.ggml.pre` splits a text, one after another."""


def describe(output: str, file: str) -> None:
    """Writes config.json and the rest. There is no tokenizer.json for a kind that is not known."""
    import gguf

    reader = gguf.GGUFReader(file)
    metadata = {name: field.contents() for name, field in reader.fields.items()}
    ggml = _under("tokenizer.ggml.", metadata)
    ids = {
        f"{role}_token_id": ggml[f"{key}_token_id"]
        for key, role in _ROLES.items()
        if f"{key}_token_id" in ggml
    }
    files = {
        "config.json": _config(metadata, {each.name: each for each in reader.tensors}) | ids,
        "generation_config.json": ids,
    }
    if ggml.get("model") == "gpt2" and ggml.get("pre", "default") in PRE_TOKENIZERS:
        files["tokenizer.json"] = _tokenizer(ggml)
        files["tokenizer_config.json"] = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "clean_up_tokenization_spaces": False,
            "padding_side": "left",
            "chat_template": metadata.get("tokenizer.chat_template"),
            **{name.removesuffix("_id"): ggml["tokens"][token] for name, token in ids.items()},
        }
    for name, table in files.items():
        Path(output, name).write_text(json.dumps(table))


def _under(prefix: str, metadata: Table) -> Table:
    return {key[len(prefix) :]: value for key, value in metadata.items() if key.startswith(prefix)}


def _config(metadata: Table, tensors: Table) -> Table:
    own = _under(f"{metadata['general.architecture']}.", metadata)
    config = {name: own[key] for key, name in SETTINGS.items() if key in own}
    config |= {
        "model_type": metadata["general.architecture"],
        "vocab_size": len(metadata.get("tokenizer.ggml.tokens", ())),
        "tie_word_embeddings": "output.weight" not in tensors,
        "attention_bias": "blk.0.attn_q.bias" in tensors,
        "mlp_bias": "blk.0.ffn_up.bias" in tensors,
        "gguf_tokenizer": [metadata.get(f"tokenizer.ggml.{key}") for key in ("model", "pre")],
        "gguf_settings": own,
        "gguf_parameters": sum(int(each.n_elements) for each in tensors.values()),
        "gguf_types": sorted({each.tensor_type.name for each in tensors.values()} - {"F32"}),
    }
    if own.get("rope.scaling.type", "none") != "none":
        original = own.get("rope.scaling.original_context_length")
        config["rope_scaling"] = {
            "rope_type": own["rope.scaling.type"],
            "factor": own.get("rope.scaling.factor", 1.0),
            **({"original_max_position_embeddings": original} if original else {}),
        }
    if "rope_freqs.weight" in tensors:
        config["rope_divisors"] = tensors["rope_freqs.weight"].data.tolist()
    return config


def _tokenizer(ggml: Table) -> Table:
    tokens, pre = ggml["tokens"], ggml.get("pre", "default")
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    splits = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        for pattern in PRE_TOKENIZERS[pre]
    ]
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": tokens[index], "special": kind == _CONTROL, **flags}
            for index, kind in enumerate(ggml["token_type"])
            if kind in (_CONTROL, _USER_DEFINED)
        ],
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [*splits, byte_level | {"use_regex": False}],
        },
        "post_processor": _frame(ggml),
        "decoder": byte_level,
        "model": {
            "type": "BPE",
            "vocab": {token: index for index, token in enumerate(tokens)},
            "merges": ggml["merges"],
            "ignore_merges": pre == "llama-bpe",
        },
    }


def _frame(ggml: Table) -> Table:
    """The tokens that go around a text. Llama 3's files ask for a start token by their `pre`."""
    wanted = {"add_bos_token": ggml.get("pre") == "llama-bpe", "add_eos_token": False} | ggml
    added = {
        role: {"id": role, "ids": [ggml[f"{role}_token_id"]], "tokens": [role]}
        for role in ("bos", "eos")
        if wanted[f"add_{role}_token"]
    }
    before, after = (
        [{"SpecialToken": {"id": role, "type_id": 0}}] * (role in added) for role in ("bos", "eos")
    )
    first, second = ([{"Sequence": {"id": name, "type_id": 0}}] for name in "AB")
    single = before + first + after
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": single + second,
        "special_tokens": added,
    }


def load_weights(folder: str, file: str) -> Any:
    """The weights of the file, under the settings that `describe` wrote into the folder."""
    config = transformers.AutoConfig.from_pretrained(folder)
    model = _from_file(folder, file, {"config": config})
    if hasattr(config, "rope_divisors"):
        for name, frequencies in model.named_buffers():
            if name.endswith(".inv_freq"):
                frequencies /= torch.tensor(config.rope_divisors)
    return model


def load_described_tokenizer(folder: str) -> Any:
    # From transformers 5, AutoTokenizer may choose by the model's type, and rebuild the tokenizer.
    return transformers.PreTrainedTokenizerFast.from_pretrained(folder)


def load_unaided(folder: str, file: str) -> Any:
    """With the settings that transformers itself finds in the file."""
    return _from_file(folder, file, {})


def load_unaided_tokenizer(folder: str, file: str) -> Any:
    return transformers.AutoTokenizer.from_pretrained(folder, gguf_file=file)


def _from_file(folder: str, file: str, options: Table) -> Any:
    options = options | {"dtype" if release() >= (4, 56) else "torch_dtype": torch.float32}
    loader = transformers.AutoModelForCausalLM
    return loader.from_pretrained(folder, gguf_file=file, **options).eval()
