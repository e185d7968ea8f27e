"""The tokenizer of the tiny models: each token has its own printable text.

Random bytes would decode to U+FFFD, which hides differences wherever GenAI returns only text.
"""

from typing import Any

# As byte-level BPE spells them: "Ġ" is a space and "Ċ" a newline.
_CHARACTERS = [*map(chr, range(33, 127)), "Ġ", "Ċ"]
_MERGES = ["t h", "th e", "i n", "e r"]
_ORDINARY = [*_CHARACTERS, *(merge.replace(" ", "") for merge in _MERGES)]
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}


class Vocabulary:
    def __init__(self, *special: str) -> None:
        self._special = special
        self.ids = {token: index for index, token in enumerate([*_ORDINARY, *special])}

    def __len__(self) -> int:
        return len(self.ids)

    def special_ids(self) -> tuple[int, ...]:
        return tuple(self.ids[token] for token in self._special)

    def quiet_specials(self) -> tuple[tuple[int, float], ...]:
        """Scales that keep special tokens out of answers: they would end them, or not show."""
        return tuple((token, 0.1) for token in self.special_ids())

    def files(self, **tokenizer_config: object) -> dict[str, Any]:
        flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
        added = [
            {"id": self.ids[token], "content": token, "special": True, **flags}
            for token in self._special
        ]
        return {
            "tokenizer.json": {
                "version": "1.0",
                "added_tokens": added,
                "normalizer": None,
                "pre_tokenizer": _BYTE_LEVEL,
                "post_processor": _BYTE_LEVEL,
                "decoder": _BYTE_LEVEL,
                "model": {"type": "BPE", "vocab": self.ids, "merges": _MERGES},
            },
            "vocab.json": self.ids,
            "merges.txt": "\n".join(["#version: 0.2", *_MERGES, ""]),
            "tokenizer_config.json": {
                "tokenizer_class": "PreTrainedTokenizerFast",
                "model_input_names": ["input_ids", "attention_mask"],
                "clean_up_tokenization_spaces": False,
                "model_max_length": 2048,
                **tokenizer_config,
            },
        }
