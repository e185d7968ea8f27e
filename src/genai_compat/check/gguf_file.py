"""A user's GGUF file: what it says of itself, and whether it can have a reference."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from genai_compat.errors import BadInput, CouldNotTest
from genai_compat.models.described import Described, describe
from genai_compat.models.recipe import Local
from genai_compat.paths import cache_folder
from genai_compat.stages import fingerprints
from genai_compat.stages.excerpts import excerpt
from genai_compat.stages.store import Store
from genai_compat.stages.workers import gguf_reading
from genai_compat.stages.workers.gguf_reading import ARCHITECTURES, SETTINGS

_MAGIC = b"GGUF"
_PART = re.compile(r"-\d{5}-of-(?!00001)\d{5}\.gguf$")
_SCALING = ("type", "factor", "original_context_length", "finetuned")
_UNDERSTOOD = {*SETTINGS, "vocab_size", *(f"rope.scaling.{key}" for key in _SCALING)}
_OF_THE_HEAD_SIZE = ("rope.dimension_count", "attention.value_length")


def describe_file_or_model(
    model: str, *, trust_remote_code: bool = False, base: str | None = None
) -> Described:
    """`describe`, which here takes a GGUF file too."""
    path = Path(model).expanduser().absolute()
    if not (path.is_file() or (path.suffix.lower() == ".gguf" and not path.is_dir())):
        return describe(model, trust_remote_code=trust_remote_code, base=base)
    _require_whole_file(path)
    if base:
        raise BadInput(f"--base is for a PEFT adapter, and {path} is a GGUF file.")
    key = fingerprints.digest([excerpt(gguf_reading.describe), fingerprints.folder_state(path)])
    try:
        folder = Store(cache_folder()).obtain("checkpoints", key, partial(_describe, path))
    except OSError as error:
        raise CouldNotTest(f"Cannot write to the cache: {error}") from None
    return Described(str(path), Local(str(folder)), folder, path.stat().st_size, gguf=str(path))


def _require_whole_file(path: Path) -> None:
    if not path.is_file():
        raise BadInput(f"{path} is no file. Download a GGUF file from the Hub to check it.")
    try:
        with path.open("rb") as file:
            start = file.read(len(_MAGIC))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    if start != _MAGIC:
        raise BadInput(f"{path} is neither a GGUF file nor a model's folder: it begins {start!r}.")
    if path.suffix != ".gguf":
        raise BadInput(f"GenAI reads {path} only under a name that ends in .gguf. Rename it.")
    if _PART.search(path.name):
        raise BadInput(
            f"{path} is one part of a model, and transformers reads only a whole file. "
            "Join the parts with `llama-gguf-split --merge`."
        )


def _describe(path: Path, folder: Path) -> None:
    try:
        gguf_reading.describe(str(folder), str(path))
    # The reader has no errors of its own.
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise BadInput(
            f"{path} is cut short, damaged, or holds no model ({type(error).__name__}: {error})."
        ) from None


def rounding(model: Described) -> str:
    """The weight format whose error the drift may reach.

    The reference has the file's own weights. But on quantized ones, GenAI computes in 8 bits.
    """
    return "int8" if any("Q" in kind for kind in model.config["gguf_types"]) else "fp16"


def types(model: Described) -> str:
    """Those of its matrices, such as "Q4_K+Q6_K"."""
    return "+".join(model.config["gguf_types"]) or "F32"


def unreferenced_parts(model: Described) -> Iterator[str]:
    """What the file has that the reference would not follow."""
    config = model.config
    own = config["gguf_settings"]
    if model.model_type not in ARCHITECTURES:
        yield f"the architecture {model.model_type}"
        return
    if not model.tokenizer_file:
        yield "the tokenizer {} with the pre-tokenizer {}".format(*config["gguf_tokenizer"])
    # Without the number of key heads, transformers leaves Llama's Q and K in the file's order.
    needed = SETTINGS.keys() - {"attention.key_length", "rope.freq_base", "context_length"}
    if missing := sorted(needed - own.keys()):
        yield f"no {', '.join(missing)}"
        return
    head = own.get("attention.key_length") or own["embedding_length"] / own["attention.head_count"]
    for key, value in own.items():
        if key not in _UNDERSTOOD and not (key in _OF_THE_HEAD_SIZE and value == head):
            yield f"{key} = {value}"


def suspected_issues(model: Described) -> set[str]:
    """The known issues of GGUF files whose conditions this one meets."""
    config = model.config
    tokenizer = model.read("tokenizer.json")
    added = tokenizer.get("added_tokens", ())
    is_split_rightly = config["gguf_tokenizer"][1] in ("qwen2", "smollm", "default")
    conditions = {
        "gguf-rounds-the-offsets-of-blocks": {"Q4_1", "Q4_K"} & {*config["gguf_types"]},
        "gguf-ignores-rope-scaling": config.keys() & {"rope_scaling", "rope_divisors"},
        "gguf-leaves-llama-biases-permuted": model.model_type == "llama"
        and config["attention_bias"],
        "gguf-knows-two-pre-tokenizers": not is_split_rightly,
        "gguf-adds-no-start-token": tokenizer.get("post_processor", {}).get("special_tokens"),
        "gguf-loses-special-tokens-beyond-ascii": any(not t["content"].isascii() for t in added),
    }
    return {name for name, holds in conditions.items() if holds}
