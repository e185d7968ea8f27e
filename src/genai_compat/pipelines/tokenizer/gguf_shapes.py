"""Tokenizers as GGUF files hold them. These files have no weights."""

from typing import Any

from genai_compat.models import tiny_gguf
from genai_compat.models.recipe import Recipe
from genai_compat.models.tiny_gguf import CONTROL, FILE, GENAI_READS, NORMAL, USER_DEFINED, WRITABLE
from genai_compat.pipelines.tokenizer.vocabularies import SPECIAL, byte_level_bpe

CONTROL_TOKENS = ("<|im_start|>", "[INST]", "<a.b>", "(+)")
"""Each has characters that a regular expression takes for its own."""
WIDE_TOKEN = "<\uff5cend\u2581of\u2581turn\uff5c>"
"""A control token that is not ASCII, as DeepSeek's are."""
USER_TOKENS = ("<think>", "<tool_call>")
"""Never split, like a control token, and never skipped."""
TEMPLATE = (
    "{{ bos_token }}{% if tools %}{{ tools | tojson }}{% endif %}"
    "{% for message in messages %}[INST]{{ message.role }}: {{ message.content }} «\n"
    "{% if message.tool_calls %}{{ message.tool_calls[0].function | tojson }}{% endif %}"
    "{{ eos_token }}{% endfor %}{% if add_generation_prompt %}[INST]assistant: {% endif %}"
)

_BPE = byte_level_bpe()
_TOKENS = [*_BPE["vocab"], *CONTROL_TOKENS, *USER_TOKENS]
_TYPES = dict.fromkeys([*SPECIAL, *CONTROL_TOKENS], CONTROL)
_TYPES |= dict.fromkeys(USER_TOKENS, USER_DEFINED)
_KINDS = [_TYPES.get(token, NORMAL) for token in _TOKENS]


def _shape(name: str, *, is_quick: bool = False, **keys: Any) -> Recipe:
    ggml = {
        "model": "gpt2",
        "pre": name,
        "tokens": _TOKENS,
        "token_type": _KINDS,
        "merges": _BPE["merges"],
        "bos_token_id": _TOKENS.index("<s>"),
        "eos_token_id": _TOKENS.index("</s>"),
        "padding_token_id": _TOKENS.index("<pad>"),
        "add_bos_token": False,
    }
    metadata = {
        "general.architecture": "qwen2",
        "general.name": "tiny",
        "tokenizer.chat_template": TEMPLATE,
    }
    metadata |= {f"tokenizer.ggml.{key}": value for key, value in (ggml | keys).items()}
    file = tiny_gguf.gguf_file(metadata)
    limits = (GENAI_READS, WRITABLE)
    return Recipe(f"gguf-{name}", "tokenizer", file, limits, gguf=FILE, is_quick=is_quick)


QWEN2 = _shape("qwen2", is_quick=True)
PRE_TOKENIZERS = (
    QWEN2,
    *map(_shape, ("smollm", "default", "llama-bpe", "deepseek-r1-qwen", "gpt-2")),
    _shape("unnamed", pre=None),
)
WITH_WIDE_TOKEN = _shape(
    "wide-token",
    pre="qwen2",
    tokens=[*_TOKENS, WIDE_TOKEN],
    token_type=[*_KINDS, CONTROL],
)
FRAMED = (
    _shape("with-start", pre="qwen2", add_bos_token=True),
    _shape("with-end", pre="qwen2", add_eos_token=True),
)
