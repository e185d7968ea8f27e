"""Tiny embedding and reranking models."""

from typing import Any

from genai_compat.models.recipe import Limit, Recipe, Tiny, since
from genai_compat.models.reweighting import reweighted
from genai_compat.models.tiny_llms import DECODER, END, GROUPED, PAD, START, token_ids
from genai_compat.models.vocabulary import Vocabulary

_VOCABULARY = Vocabulary(PAD, START, END, "yes", "no")
# What a tokenizer makes of one text, and of a pair. The second text and what follows it are type 1.
_Framing = tuple[list[str], list[str]]
_BERT: _Framing = [START, "A", END], [START, "A", END, "B", END]
_ROBERTA: _Framing = [START, "A", END], [START, "A", END, END, "B", END]
_ENDED: _Framing = ["A", END], ["A", "B", END]
_BARE: _Framing = ["A"], ["A", "B"]


def _template(parts: list[str]) -> list[dict[str, Any]]:
    return [
        {
            "Sequence" if part in "AB" else "SpecialToken": {
                "id": part,
                "type_id": int("B" in parts[: at + 1]),
            }
        }
        for at, part in enumerate(parts)
    ]


def _recipe(
    pipeline: str, config: dict[str, Any], framing: _Framing, *limits: Limit, **tokenizer: object
) -> Recipe:
    ids = token_ids(_VOCABULARY)
    files = {
        "config.json": {"vocab_size": len(_VOCABULARY), **ids, **config},
        "generation_config.json": ids,
        **_VOCABULARY.files(pad_token=PAD, eos_token=END, model_max_length=512, **tokenizer),
    }
    files["tokenizer.json"]["post_processor"] = {
        "type": "TemplateProcessing",
        "single": _template(framing[0]),
        "pair": _template(framing[1]),
        "special_tokens": {
            token: {"id": token, "ids": [_VOCABULARY.ids[token]], "tokens": [token]}
            for token in (START, END)
        },
    }
    name = f"{config['model_type']}-{pipeline}"
    came = since("2025.2" if pipeline == "embedder" else "2025.3", "openvino-genai")
    recipe = Recipe(name, pipeline, Tiny(files, ()), (came, *limits), is_quick=False)
    # A loud head would give every text a relevance of 0 or 1.
    head = {r"^(classifier|score|lm_head)": (0.3, 0.0)}
    return recipe if pipeline == "embedder" else reweighted(recipe, head)


def _labels(count: int) -> dict[str, Any]:
    return {"id2label": {str(label): f"LABEL_{label}" for label in range(count)}}


_XLM_ROBERTA = DECODER | {"model_type": "xlm-roberta", "type_vocab_size": 1}
_QWEN3 = GROUPED | {"model_type": "qwen3", "head_dim": 16}
_DECODERS = Limit("openvino-genai>=2025.4", "decoders and LAST_TOKEN came with 2025.4")
_QWEN3_LIMITS = (
    since("4.51"),
    Limit("optimum-intel>=1.26", "earlier releases export Qwen3 only to generate text"),
    _DECODERS,
)
_DISTILBERT = {"model_type": "distilbert", "dim": 64, "hidden_dim": 96, "n_layers": 2, "n_heads": 4}

XLM_ROBERTA_EMBEDDER = _recipe("embedder", _XLM_ROBERTA, _ROBERTA)
MPNET_EMBEDDER = _recipe("embedder", DECODER | {"model_type": "mpnet"}, _ROBERTA)
DISTILBERT_EMBEDDER = _recipe("embedder", _DISTILBERT, _BERT)
QWEN3_EMBEDDER = _recipe("embedder", _QWEN3, _ENDED, *_QWEN3_LIMITS)
# Its tokenizer pads on the left unless it is told otherwise.
QWEN3_EMBEDDER_LEFT = _recipe(
    "embedder", _QWEN3, _ENDED, *_QWEN3_LIMITS, padding_side="left"
).variant("left")
MISTRAL_EMBEDDER = _recipe("embedder", GROUPED | {"model_type": "mistral"}, _BERT, _DECODERS)

XLM_ROBERTA_RERANKER = _recipe("reranker", _XLM_ROBERTA | _labels(1), _ROBERTA)
QWEN3_RERANKER = _recipe("reranker", _QWEN3 | _labels(1), _BARE, *_QWEN3_LIMITS)
BERT_RERANKER = _recipe(
    "reranker",
    DECODER | _labels(2) | {"model_type": "bert"},
    _BERT,
    model_input_names=["input_ids", "token_type_ids", "attention_mask"],
)
QWEN3_CAUSAL_RERANKER = _recipe("causal-reranker", _QWEN3, _BARE, *_QWEN3_LIMITS)
