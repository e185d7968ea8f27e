"""Tiny language models, one for each export path that gets all the core checks."""

from typing import Any

from genai_compat.models.recipe import Adapted, Limit, Recipe, Tiny
from genai_compat.models.registry import bundled
from genai_compat.models.shrinking import LAYERS, SLIDING_WINDOW
from genai_compat.models.vocabulary import Vocabulary

PAD, START, END = "<|endoftext|>", "<|im_start|>", "<|im_end|>"

_VOCABULARY = Vocabulary(PAD, START, END)
# GenAI adds words of its own where a template leaves out the tools, a call or its arguments.
_CHAT_TEMPLATE = (
    "{% if tools %}{{ tools | tojson }}\n{% endif %}"
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\n' }}"
    "{% if message['content'] %}{{ message['content'] }}{% endif %}"
    "{% if message['tool_calls'] %}{{ message['tool_calls'][0]['function'] | tojson }}{% endif %}"
    "{{ '<|im_end|>\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
DECODER = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 4,
    "max_position_embeddings": 1024,
}
GROUPED = DECODER | {"num_key_value_heads": 2, "rope_theta": 10000.0, "tie_word_embeddings": False}
GEMMA_SHAPE = GROUPED | {"head_dim": 16, "tie_word_embeddings": True}
_WINDOWED_GEMMA = GEMMA_SHAPE | {"sliding_window": SLIDING_WINDOW, "query_pre_attn_scalar": 16}
SAMPLE_FITS_THE_WINDOW = Limit(
    "transformers>=4.53", "the exporter's sample overruns so small a window, and fails"
)


def token_ids(vocabulary: Vocabulary) -> dict[str, int]:
    ids = vocabulary.ids
    return {"pad_token_id": ids[PAD], "bos_token_id": ids[START], "eos_token_id": ids[END]}


def _files(model_type: str, config: dict[str, Any]) -> dict[str, Any]:
    ids = token_ids(_VOCABULARY)
    return {
        "config.json": {"model_type": model_type, "vocab_size": len(_VOCABULARY), **ids, **config},
        "generation_config.json": ids,
        **_VOCABULARY.files(pad_token=PAD, eos_token=END, chat_template=_CHAT_TEMPLATE),
    }


def tiny_llm(model_type: str, config: dict[str, Any], *limits: Limit) -> Recipe:
    """A tiny random model of this architecture. `config` is what its config.json is to say."""
    checkpoint = Tiny(_files(model_type, config), _VOCABULARY.quiet_specials())
    return Recipe(model_type.replace("_", "-"), "llm", checkpoint, limits)


def _core(model_type: str, config: dict[str, Any], *limits: Limit) -> Recipe:
    return tiny_llm(model_type, config, *bundled().limits(model_type), *limits)


# No limit rules it out: a mix that refuses to export Llama must fail, and not look green.
LLAMA = tiny_llm("llama", GROUPED)
MISTRAL = _core("mistral", GROUPED | {"sliding_window": SLIDING_WINDOW})
GEMMA = _core("gemma", GEMMA_SHAPE)

ARCHITECTURES = (
    LLAMA,
    MISTRAL,
    GEMMA,
    _core("qwen2", GROUPED),
    _core("qwen3", GROUPED | {"head_dim": 32}),
    _core("phi", DECODER | {"partial_rotary_factor": 0.5}),
    _core("phi3", GROUPED | {"original_max_position_embeddings": 1024}),
    _core("gemma3_text", _WINDOWED_GEMMA | {"sliding_window_pattern": 2}, SAMPLE_FITS_THE_WINDOW),
    _core("gpt2", {"n_embd": 64, "n_layer": LAYERS, "n_head": 4, "n_positions": 1024}),
    _core("opt", DECODER | {"ffn_dim": 96, "word_embed_proj_dim": 64}),
    _core("gpt_neox", DECODER | {"rotary_pct": 0.5}),
    _core("mixtral", GROUPED | {"num_local_experts": 4, "num_experts_per_tok": 2}),
)

# The others never end an answer. This one does so every few tokens.
_LOUD_END = (*_VOCABULARY.quiet_specials(), (_VOCABULARY.ids[END], 20.0))
LLAMA_TERSE = LLAMA.variant("terse", checkpoint=Tiny(_files("llama", GROUPED), _LOUD_END))
LLAMA_WITH_LORA = LLAMA.variant("lora", checkpoint=Adapted(LLAMA, rank=4))
# It agrees with LLAMA on some tokens and not on others.
LLAMA_DRAFT = tiny_llm("llama", GROUPED | {"rope_theta": 20000.0}).variant("draft")
LLAMA_EAGER = tiny_llm("llama", GROUPED | {"num_key_value_heads": 4}).variant(
    "eager", attention="eager"
)
