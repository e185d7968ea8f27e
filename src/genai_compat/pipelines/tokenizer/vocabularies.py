"""Small models for `tokenizers` and SentencePiece, written out so that every cell has the same."""

import unicodedata
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from genai_compat.samples.tokenizer_texts import TEXTS

Part = dict[str, Any]
"""One step of a tokenizer, as tokenizer.json holds it."""

SPECIAL = ("<unk>", "<s>", "</s>", "<pad>")
"""The first tokens of every vocabulary."""

_TEXT = " ".join(TEXTS.values())
_FORMS = "".join(unicodedata.normalize(form, _TEXT) for form in ("NFC", "NFD", "NFKC", "NFKD"))
_ASCII = "".join(map(chr, range(32, 127)))
_CHARACTERS = sorted({*_ASCII, *_TEXT, *_FORMS, *_FORMS.lower(), *_FORMS.casefold(), "▁"})
_WORDS = (" test", " only", "panic", " two", "three", "aaaa", "000", "   ")
_BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]

# Byte-level BPE spells a byte as its Latin-1 character if that is visible, and else from U+0100 on.
_HIDDEN = [*range(33), *range(127, 161), 173]
_BYTES = [chr(256 + _HIDDEN.index(byte) if byte in _HIDDEN else byte) for byte in range(256)]


def _as_bytes(text: str) -> str:
    return "".join(_BYTES[byte] for byte in text.encode())


def _with_metaspace(text: str) -> str:
    return text.replace(" ", "▁")


def _numbered(pieces: Iterable[str]) -> dict[str, int]:
    return {piece: index for index, piece in enumerate(dict.fromkeys([*SPECIAL, *pieces]))}


def _merges(spell: Callable[[str], str], alphabet: list[str]) -> list[tuple[str, str]]:
    """A few words, and any two neighbours in the texts, so that a missed split changes the ids."""
    words = [(word[:end], word[end]) for word in map(spell, _WORDS) for end in range(1, len(word))]
    pairs = sorted(pair for pair in pairwise(spell(_TEXT)) if set(pair) <= set(alphabet))
    return list(dict.fromkeys([*words, *pairs]))


def _bpe(pieces: list[str], merges: list[tuple[str, str]], **settings: object) -> Part:
    vocabulary = _numbered([*pieces, *map("".join, merges)])
    return {"type": "BPE", "vocab": vocabulary, "merges": list(map(" ".join, merges)), **settings}


def byte_level_bpe(*unmerged: str, **settings: object) -> Part:
    """`unmerged` are words of the vocabulary that no merge leads to."""
    return _bpe([*_BYTES, *map(_as_bytes, unmerged)], _merges(_as_bytes, _BYTES), **settings)


def suffixed_bpe() -> Part:
    """The last piece of each word ends in `</w>`."""
    merges = _merges(_as_bytes, _BYTES)
    merges += [(left, f"{right}</w>") for left, right in merges]
    pieces = [*_BYTES, *(f"{byte}</w>" for byte in _BYTES)]
    return _bpe(pieces, merges, end_of_word_suffix="</w>", unk_token="<unk>")


def prefixed_bpe() -> Part:
    """Each piece of a word but the first begins with `##`."""
    vocabulary = _numbered([*wordpiece()["vocab"], "te", "tes"])
    model = {"type": "BPE", "vocab": vocabulary, "merges": ["t ##e", "te ##s"]}
    return model | {"continuing_subword_prefix": "##", "unk_token": "<unk>"}


def character_bpe(*, byte_fallback: bool, fuse_unk: bool = True) -> Part:
    """With byte fallback it lacks most characters, and so spells them as bytes."""
    alphabet = [*_with_metaspace(_ASCII), *"éПривет"] if byte_fallback else _CHARACTERS
    pieces = [*_BYTE_PIECES * byte_fallback, *alphabet]
    settings = {"unk_token": "<unk>", "byte_fallback": byte_fallback, "fuse_unk": fuse_unk}
    return _bpe(pieces, _merges(_with_metaspace, alphabet), **settings)


def unigram(*, byte_fallback: bool = False) -> Part:
    pieces = character_bpe(byte_fallback=byte_fallback)["vocab"]
    # Uneven scores, so that two ways to cut a text tie only if they have the same pieces.
    scores = [[piece, -round(3 + index**0.5 % 1, 4)] for piece, index in pieces.items()]
    return {"type": "Unigram", "unk_id": 0, "vocab": scores, "byte_fallback": byte_fallback}


def wordpiece(prefix: str = "##", longest_word: int = 100) -> Part:
    """Nearly all its pieces are single characters, so the ids show every character and split."""
    pieces = [*_CHARACTERS, "test", "pan", "only", "three"]
    return {
        "type": "WordPiece",
        "vocab": _numbered([*pieces, *(prefix + piece for piece in pieces)]),
        "unk_token": "<unk>",
        "continuing_subword_prefix": prefix,
        "max_input_chars_per_word": longest_word,
    }


def word_level() -> Part:
    return {"type": "WordLevel", "vocab": _numbered(_TEXT.split()), "unk_token": "<unk>"}


def sentencepiece(kind: str, *, byte_fallback: bool = False, rule: str = "identity") -> Part:
    """What `tokenizer_files` makes a SentencePiece .model of."""
    scored = unigram(byte_fallback=byte_fallback)["vocab"]
    types = dict.fromkeys(_BYTE_PIECES, "BYTE") | dict.fromkeys(SPECIAL, "CONTROL")
    types["<unk>"] = "UNKNOWN"
    pieces = [
        {"piece": piece, "score": score, "type": types.get(piece, "NORMAL")}
        for piece, score in scored
        if kind != "CHAR" or len(piece) == 1 or piece in types
    ]
    return {
        "pieces": pieces,
        "trainer_spec": {"model_type": kind, "byte_fallback": byte_fallback, "pad_id": 3},
        "normalizer_spec": {"name": rule, "remove_extra_whitespaces": rule != "identity"},
    }


def pieces_of(files: dict[str, Any]) -> dict[int, str]:
    """The text of each id, from the files of a shape."""
    if "model.gguf" in files:
        return dict(enumerate(files["model.gguf"]["metadata"]["tokenizer.ggml.tokens"]))
    if "spiece.model" in files:
        return dict(enumerate(each["piece"] for each in files["spiece.model"]["pieces"]))
    tokenizer = files["tokenizer.json"]
    vocabulary = tokenizer["model"]["vocab"]
    if isinstance(vocabulary, list):
        vocabulary = {piece: index for index, (piece, _score) in enumerate(vocabulary)}
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    return {index: piece for piece, index in vocabulary.items()} | added
