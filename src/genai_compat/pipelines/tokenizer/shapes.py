"""Tokenizers of every shape, from the parts of `tokenizers`.

A family is put together as a line of real models has it. Each other shape changes one part of a
family, so that a failure names its cause.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from genai_compat.models.recipe import Recipe, Tiny
from genai_compat.pipelines.tokenizer import vocabularies as models
from genai_compat.pipelines.tokenizer.vocabularies import SPECIAL, Part

_ROLES = dict(zip(("unk_token", "bos_token", "eos_token", "pad_token"), SPECIAL, strict=True))
_CONFIG = {
    "model_input_names": ["input_ids", "attention_mask"],
    "clean_up_tokenization_spaces": False,
    "model_max_length": 8192,
    **_ROLES,
}


def added(content: str, **flags: bool) -> Part:
    off = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"content": content, "special": True, **off, **flags}


@dataclass(frozen=True)
class Shape:
    """The parts of tokenizer.json, and what tokenizer_config.json says beside them."""

    model: Part
    normalizer: Part | None = None
    pre_tokenizer: Part | None = None
    post_processor: Part | None = None
    decoder: Part | None = None
    added_tokens: tuple[Part, ...] = ()
    config: dict[str, Any] = field(default_factory=dict)

    def but(self, **parts: Any) -> "Shape":
        return replace(self, **parts)

    def named(self, name: str, **more_files: str) -> Recipe:
        parts = {key: part for key, part in vars(self).items() if key != "config"}
        tokenizer = {"version": "1.0", **parts, "added_tokens": []}
        files: dict[str, Any] = {"tokenizer.json": tokenizer}
        ids = {piece: index for index, piece in models.pieces_of(files).items()}
        tokenizer["added_tokens"] = [
            token | {"id": ids.setdefault(token["content"], len(ids))}
            for token in (*map(added, SPECIAL), *self.added_tokens)
        ]
        config = {"tokenizer_class": "PreTrainedTokenizerFast", **_CONFIG, **self.config}
        return _recipe(name, files | {"tokenizer_config.json": config} | more_files)


def _recipe(name: str, files: dict[str, Any]) -> Recipe:
    return Recipe(name, "tokenizer", Tiny(files, token_scales=()))


def _part(kind: str, **settings: object) -> Part:
    return {"type": kind, **settings}


def _chain(key: str, *parts: Part) -> Part:
    return {"type": "Sequence", key: list(parts)}


def _byte_level(*, prefix: bool = False, regex: bool = True) -> Part:
    return _part("ByteLevel", add_prefix_space=prefix, trim_offsets=True, use_regex=regex)


def _split(behavior: str, *, invert: bool = False, **pattern: str) -> Part:
    return _part("Split", pattern=pattern, behavior=behavior, invert=invert)


def _replace(content: str, **pattern: str) -> Part:
    return _part("Replace", pattern=pattern, content=content)


def _metaspace(scheme: str, *, split: bool) -> Part:
    return _part("Metaspace", replacement="▁", prepend_scheme=scheme, split=split)


def _bert_normalizer(*, lowercase: bool, strip_accents: bool | None = None) -> Part:
    cleaning = {"clean_text": True, "handle_chinese_chars": True}
    return _part("BertNormalizer", **cleaning, lowercase=lowercase, strip_accents=strip_accents)


def _template(single: str, pair: str) -> Part:
    """As in "<s> A </s> B:1", where A and B are the texts and 1 is a token type."""

    def item(word: str) -> Part:
        name, _, kind = word.partition(":")
        key = "SpecialToken" if name in SPECIAL else "Sequence"
        return {key: {"id": name, "type_id": int(kind or 0)}}

    tokens = {
        name: {"id": name, "ids": [SPECIAL.index(name)], "tokens": [name]} for name in SPECIAL
    }
    items = {"single": [*map(item, single.split())], "pair": [*map(item, pair.split())]}
    return _part("TemplateProcessing", **items, special_tokens=tokens)


def _before_bytes(*splits: Part, regex: bool = False) -> Part:
    return _chain("pretokenizers", *splits, _byte_level(regex=regex))


_BEGIN = _template("<s> A", "<s> A <s>:1 B:1")
_END = _template("A </s>", "A </s> B </s>")
_BOTH = _template("<s> A </s>", "<s> A </s> B:1 </s>:1")
_ENDS = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
_TYPES = {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]}
_CLEAN_UP = {"clean_up_tokenization_spaces": True}
_TO_METASPACE = _replace("▁", String=" ")
_FROM_BYTES = (_replace(" ", String="▁"), _part("ByteFallback"), _part("Fuse"))
_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

# Families

_GPT2 = Shape(models.byte_level_bpe(), None, _byte_level(), _byte_level(), _byte_level())
_LLAMA3 = _GPT2.but(
    model=models.byte_level_bpe(" words", ignore_merges=True),
    pre_tokenizer=_before_bytes(_split("Isolated", Regex=_WORDS)),
    post_processor=_chain("processors", _byte_level(), _BEGIN),
)
_LLAMA2 = Shape(
    models.character_bpe(byte_fallback=True),
    normalizer=_chain("normalizers", _part("Prepend", prepend="▁"), _TO_METASPACE),
    post_processor=_BEGIN,
    decoder=_chain("decoders", *_FROM_BYTES, _part("Strip", content=" ", start=1, stop=0)),
    config={"padding_side": "left", "truncation_side": "left"},
)
_MISTRAL = _LLAMA2.but(normalizer=None, pre_tokenizer=_metaspace("first", split=False))
_GEMMA = _LLAMA2.but(
    normalizer=_TO_METASPACE,
    pre_tokenizer=_split("MergedWithPrevious", String=" "),
    decoder=_chain("decoders", *_FROM_BYTES),
)
_T5 = Shape(
    models.unigram(),
    normalizer=_replace(" ", Regex=" {2,}"),
    pre_tokenizer=_metaspace("always", split=True),
    post_processor=_END,
    decoder=_metaspace("always", split=True),
)
_BERT = Shape(
    models.wordpiece(),
    _bert_normalizer(lowercase=False),
    _part("BertPreTokenizer"),
    _BOTH,
    _part("WordPiece", prefix="##", cleanup=True),
    config=_TYPES,
)
_CLIP = _GPT2.but(
    model=models.suffixed_bpe(),
    pre_tokenizer=_before_bytes(
        _split("Removed", invert=True, Regex=r"'s|'t|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"), regex=True
    ),
)
# It neither changes nor splits a text, and so shows what one normalizer or pre-tokenizer does.
_BARE = Shape(models.wordpiece(), post_processor=_END)
_SPACED = _BARE.but(pre_tokenizer=_split("Removed", String=" "))

GPT2, LLAMA3, LLAMA2 = (
    _GPT2.named("like-gpt2"),
    _LLAMA3.named("like-llama3"),
    _LLAMA2.named("like-llama2"),
)
MISTRAL, T5, BERT = (
    _MISTRAL.named("metaspace-first"),
    _T5.named("like-t5"),
    _BERT.named("like-bert"),
)
WORD_LEVEL = _SPACED.but(model=models.word_level()).named("word-level")
FAMILIES = (GPT2, LLAMA3, LLAMA2, MISTRAL, _GEMMA.named("like-gemma2"), T5, BERT, WORD_LEVEL)

# One part at a time

_CHARACTER_BPE = _T5.but(model=models.character_bpe(byte_fallback=False))
_SINGLE_UNKNOWNS = models.character_bpe(byte_fallback=False, fuse_unk=False)
MODELS = (
    _CHARACTER_BPE.named("bpe-fused-unknowns"),
    _CHARACTER_BPE.but(model=_SINGLE_UNKNOWNS).named("bpe-single-unknowns"),
    _CLIP.named("bpe-suffix"),
    _GPT2.but(model=models.byte_level_bpe(" words")).named("bpe-unmerged-word"),
    _LLAMA2.but(model=models.unigram(byte_fallback=True)).named("unigram-byte-fallback"),
    _BERT.but(model=models.wordpiece(longest_word=6)).named("wordpiece-short-words"),
)

_NORMALIZERS = {
    **{form.lower(): _part(form) for form in ("NFC", "NFD", "NFKC", "NFKD")},
    "lowercase": _part("Lowercase"),
    "strip-accents": _chain("normalizers", _part("NFD"), _part("StripAccents")),
    "strip-left": _part("Strip", strip_left=True, strip_right=False),
    "strip-right": _part("Strip", strip_left=False, strip_right=True),
    "replace-string": _replace("$", String="."),
    "replace-regex": _chain(
        "normalizers", _replace(" ", Regex=" {2,}"), _replace("", Regex=r"[\n\t]|\p{Nd}")
    ),
}
_UNCASED = {
    "uncased": _bert_normalizer(lowercase=True),
    "accented": _bert_normalizer(lowercase=True, strip_accents=False),
}
NORMALIZERS = (
    *(_BARE.but(normalizer=part).named(name) for name, part in _NORMALIZERS.items()),
    *(_BERT.but(normalizer=part).named(f"wordpiece-{name}") for name, part in _UNCASED.items()),
)

_BEHAVIORS = {
    "removed": "Removed",
    "isolated": "Isolated",
    "previous": "MergedWithPrevious",
    "next": "MergedWithNext",
    "contiguous": "Contiguous",
}
_SPLITS = {
    "whitespace": _part("Whitespace"),
    "whitespace-split": _part("WhitespaceSplit"),
    "single-punctuation": _part("Punctuation", behavior="Isolated"),
    "runs-of-punctuation": _part("Punctuation", behavior="Contiguous"),
    "single-digits": _part("Digits", individual_digits=True),
    "whole-numbers": _part("Digits", individual_digits=False),
    **{f"split-{name}": _split(kind, Regex="[ !,]") for name, kind in _BEHAVIORS.items()},
    "split-string": _split("Isolated", String="."),
    "split-empty": _split("Isolated", String=""),
}
_CHAINED = (_split("Isolated", Regex=r"\p{N}{1,3}"), _split("Isolated", Regex=r"\s?\p{L}+|\s+$"))
PRE_TOKENIZERS = (
    *(_BARE.but(pre_tokenizer=part).named(name) for name, part in _SPLITS.items()),
    _GPT2.but(pre_tokenizer=_byte_level(prefix=True), config={"add_prefix_space": True}).named(
        "bytes-prefix-space"
    ),
    _GPT2.but(pre_tokenizer=_before_bytes(_SPLITS["single-digits"], regex=True)).named(
        "bytes-after-digits"
    ),
    _GPT2.but(pre_tokenizer=_before_bytes(*_CHAINED)).named("bytes-after-splits"),
    _MISTRAL.but(pre_tokenizer=_metaspace("always", split=False)).named("metaspace-always"),
    _MISTRAL.but(pre_tokenizer=_metaspace("never", split=True)).named("metaspace-never"),
    _MISTRAL.but(pre_tokenizer=_metaspace("first", split=True)).named("metaspace-first-split"),
    _T5.but(
        pre_tokenizer=_chain(
            "pretokenizers", _SPLITS["whitespace-split"], _metaspace("always", split=True)
        )
    ).named("metaspace-after-whitespace"),
)

_ROBERTA = _part("RobertaProcessing", **_ENDS, trim_offsets=True, add_prefix_space=False)
_NO_PADDING = {"pad_token": None, "eos_token": None}
NO_PADDING_TOKEN = _GPT2.but(post_processor=None, config=_NO_PADDING).named("no-padding")
POST_PROCESSORS = (
    _BERT.but(post_processor=_part("BertProcessing", **_ENDS)).named("bert-processing"),
    _GPT2.but(post_processor=_ROBERTA).named("roberta-processing"),
    _BERT.but(post_processor=_template("A </s> <s>:2", "A </s> B:1 </s>:1 <s>:2")).named(
        "two-end-tokens"
    ),
)

CLEANING = (
    _GPT2.but(config=_CLEAN_UP).named("clean-up-bpe"),
    _T5.but(config=_CLEAN_UP).named("clean-up-unigram"),
    _BERT.but(config=_CLEAN_UP).named("clean-up-wordpiece"),
)
DECODERS = (
    _BERT.but(decoder=_part("WordPiece", prefix="##", cleanup=False), config={}).named(
        "wordpiece-no-clean-up"
    ),
    _T5.but(decoder=_metaspace("never", split=True)).named("decoder-keeps-space"),
    _GPT2.but(decoder=_chain("decoders", _byte_level())).named("decoder-in-sequence"),
    _LLAMA2.but(decoder=_metaspace("always", split=True)).named("decoder-metaspace-of-bpe"),
    _BERT.but(
        model=models.wordpiece("@@"), decoder=_part("WordPiece", prefix="@@", cleanup=True)
    ).named("wordpiece-other-prefix"),
)

# The converter refuses these by name. Their tests tell when it learns one.
RARE_PARTS = (
    _BERT.but(model=models.prefixed_bpe()).named("rare-bpe-prefix"),
    _BARE.but(normalizer=_part("Nmt")).named("rare-nmt"),
    _BARE.but(pre_tokenizer=_part("UnicodeScripts")).named("rare-scripts"),
    _BARE.but(pre_tokenizer=_part("CharDelimiterSplit", delimiter=" ")).named("rare-delimiter"),
)

ADDED_TOKENS = {
    "lstrip": added("<lstrip>", lstrip=True),
    "rstrip": added("<rstrip>", rstrip=True),
    "both-strips": added("<strips>", lstrip=True, rstrip=True),
    "single-word": added("solo", single_word=True),
    "normalized": added("<normal>", normalized=True, special=False),
    "not-special": added("<think>", special=False),
    "regex-characters": added("[a|b].*(c)+\\d^$?{1}"),
    "prefix-of-another": added("<think>ing", special=False),
    "not-ascii": added("<\uff5cé▁end\uff5c>"),
    "holds-a-space": added("<a b>", special=False),
    "whitespace": added("\t\t", special=False),
    "as-long-as-a-byte": added("<tool>", special=False),
    "in-vocabulary": added("three", special=False),
}
WITH_ADDED_TOKENS = tuple(
    shape.but(added_tokens=tuple(ADDED_TOKENS.values())).named(f"added-to-{name}")
    for name, shape in {"gpt2": _GPT2, "llama2": _LLAMA2, "t5": _T5, "bert": _BERT}.items()
)

_REVERSED = dict(reversed(_GPT2.model["vocab"].items()))
_GAPPED = {piece: index + 9 * (index > 300) for piece, index in _GPT2.model["vocab"].items()}
_UNUSED = tuple(added(f"<unused{index}>") for index in range(1000))
ODD_VOCABULARIES = (
    _GPT2.but(model=_GPT2.model | {"vocab": _REVERSED, "merges": []}).named("no-merges"),
    _GPT2.but(model=_GPT2.model | {"vocab": _GAPPED}).named("gap-in-ids"),
    _LLAMA3.but(config={"model_max_length": int(1e30)}).named("no-limit"),
    _GPT2.but(added_tokens=_UNUSED).named("many-added-tokens"),
    NO_PADDING_TOKEN,
)
SHORT_LIMIT = _BERT.but(config={"model_max_length": 16}).named("short-limit")


def _sentencepiece(name: str, model: Part) -> Recipe:
    # This class hands its texts to SentencePiece in every release of transformers.
    config = {"tokenizer_class": "BertGenerationTokenizer", "sep_token": "</s>", **_CONFIG}
    return _recipe(name, {"spiece.model": model, "tokenizer_config.json": config})


SPM_BPE = _sentencepiece("spm-bpe", models.sentencepiece("BPE", byte_fallback=True))
SPM_UNIGRAM = _sentencepiece("spm-unigram", models.sentencepiece("UNIGRAM", rule="nmt_nfkc"))
SENTENCEPIECE = (
    SPM_UNIGRAM,
    SPM_BPE,
    _sentencepiece("spm-characters", models.sentencepiece("CHAR")),
)


def with_template(name: str, template: object = None, **files: str) -> Recipe:
    """The GPT-2 shape with this `chat_template` in tokenizer_config.json, or with more files."""
    return _GPT2.but(config={"chat_template": template} if template else {}).named(name, **files)
