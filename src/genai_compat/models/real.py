"""Trained models from the Hugging Face Hub, each pinned to a commit."""

from genai_compat.models.recipe import Hub, Limit, Recipe, since

_TOKENIZER = ("config.json", "tokenizer.json", "tokenizer_config.json")
_MODEL = (*_TOKENIZER, "special_tokens_map.json", "model.safetensors")
_GENERATOR = (*_MODEL, "generation_config.json", "vocab.json", "merges.txt")


def _pinned(
    name: str, pipeline: str, address: str, files: tuple[str, ...], *limits: Limit
) -> Recipe:
    repository, revision = address.split("@")
    return Recipe(name, pipeline, Hub(repository, revision, files), limits)


SMOLLM2 = _pinned(
    "smollm2",
    "llm",
    "HuggingFaceTB/SmolLM2-135M-Instruct@12fd25f77366fa6b3b4b768ec3050bf629380bac",
    _GENERATOR,
)
SMOLLM2_INT8 = SMOLLM2.variant("int8", weight_format="int8")
# Its width, 576, is no multiple of the default group of 128.
SMOLLM2_INT4 = SMOLLM2.variant("int4", weight_format="int4", export_flags=("--group-size", "64"))

WHISPER_TINY = _pinned(
    "whisper-tiny",
    "whisper",
    "openai/whisper-tiny@169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    (*_GENERATOR, "preprocessor_config.json", "added_tokens.json", "normalizer.json"),
)

MINILM = _pinned(
    "minilm",
    "embedder",
    "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    (*_MODEL, "vocab.txt"),
)
MINILM_RERANKER = _pinned(
    "minilm-reranker",
    "reranker",
    "cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a",
    (*_MODEL, "vocab.txt"),
    since("2025.3", "openvino-genai"),
)

BYTE_LEVEL_BPE = SMOLLM2.variant("tokenizer", pipeline="tokenizer")
SENTENCEPIECE = _pinned(
    "t5-tokenizer",
    "tokenizer",
    "google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4",
    (*_TOKENIZER, "spiece.model"),
)
WORDPIECE = _pinned(
    "bert-tokenizer",
    "tokenizer",
    "google-bert/bert-base-uncased@86b5e0934494bd15c9632b12f734a8a67f723594",
    (*_TOKENIZER, "vocab.txt"),
)
TOKENIZERS = (BYTE_LEVEL_BPE, SENTENCEPIECE, WORDPIECE)

_MORE_TOKENIZERS = {
    "roberta": "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "xlm-roberta": "FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "mbert": "google-bert/bert-base-multilingual-cased@3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
}
MORE_TOKENIZERS = tuple(
    _pinned(f"{name}-tokenizer", "tokenizer", address, _TOKENIZER)
    for name, address in _MORE_TOKENIZERS.items()
)
