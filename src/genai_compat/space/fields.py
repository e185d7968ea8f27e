"""Each field of GenAI's configs, with its values and its oracle, or with why it has none here.

docs/options.md says what each option is taken to mean.
"""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any


class Oracle(Enum):
    TRANSFORMERS = auto()
    """The answer is that of transformers, under the same option or under its documented rule."""
    CHANCES = auto()
    """Each token is one that transformers could draw, and about as often."""
    UNCHANGED = auto()
    """The answer is what it would be without the option."""


@dataclass(frozen=True)
class Field:
    """A field whose values are generated."""

    oracle: Oracle
    usual: tuple[Any, ...]
    """The values that the suite pairs with those of every other field."""
    edges: tuple[Any, ...] = ()
    """Boundary values, which the suite tries one at a time."""
    invalid: tuple[Any, ...] = ()
    """Values that must be refused."""
    span: tuple[float, float] | None = None
    """`explore` also draws from this range."""
    needs: dict[str, Any] = field(default_factory=dict)
    """Other choices without which this one does nothing."""
    since: str = ""
    """The GenAI release that brought it."""


@dataclass(frozen=True)
class Elsewhere:
    """A field that tests of its own cover."""

    tests: str


@dataclass(frozen=True)
class Untested:
    reason: str


Description = dict[str, Field | Elsewhere | Untested]

_SAME, _CHANCES, _UNCHANGED = Oracle.TRANSFORMERS, Oracle.CHANCES, Oracle.UNCHANGED
_SAMPLING, _BEAMS = {"do_sample": True}, {"num_beams": 3}
_STOP_TOKEN = {"stop_token_ids": ["@4"]}
NEVER_SAID = "a phrase that the model will never say"
_PATTERNS = ("[a-z]{4,9}", "[0-9]{3}-(red|green)", "[ -;A-Z]+")

_GENERATION: Description = {
    "max_new_tokens": Field(_SAME, (7,), (1, 2, 40), (0, -1), span=(1, 40)),
    "max_length": Field(_SAME, ("@prompt+6",), ("@prompt+1",), (0, 1)),
    "min_new_tokens": Field(_SAME, (7,), (0, 1, 4, 5, 12), (-1,), (0, 12), _STOP_TOKEN),
    "ignore_eos": Field(_SAME, (True,), (False,), needs=_STOP_TOKEN),
    "eos_token_id": Field(_SAME, ("@5",), ("@0", 0)),
    "stop_token_ids": Field(_SAME, (["@4"],), ([], [0], ["@0"], ["@2", "@6"], ["@11"]), ([-1],)),
    "stop_strings": Field(
        _SAME,
        (["@5:7"],),
        ([], ["@0:1"], ["@0:3"], ["@3:4"], ["@10:12"], [NEVER_SAID], ["@2:4", NEVER_SAID]),
    ),
    "include_stop_str_in_output": Field(_SAME, (True,), (False,), needs={"stop_strings": ["@5:7"]}),
    "echo": Field(_SAME, (True,), (False,)),
    "logprobs": Field(_UNCHANGED, (1,), (0, 2), (-1,)),
    "apply_chat_template": Field(
        _SAME, (True,), (False,), needs={"entry": "strings"}, since="2025.1"
    ),
    "repetition_penalty": Field(_SAME, (0.6, 1.8), (1.0, 1, 0.01, 100.0), (0.0, -1.0), (0.3, 3.0)),
    "presence_penalty": Field(_SAME, (-2.0,), (0.0, 2.0), (2.5, -2.5), (-2.0, 2.0)),
    "frequency_penalty": Field(_SAME, (-2.0,), (0.0, 2.0), (2.5, -2.5), (-2.0, 2.0)),
    "no_repeat_ngram_size": Field(_SAME, (1,), (2, 500), (-1,), span=(1, 4)),
    "num_beams": Field(_SAME, (3,), (1, 2, 8), (0, -1), span=(2, 5)),
    "length_penalty": Field(_SAME, (2.0,), (0.0, -1.0, 1.0), span=(-2.0, 3.0), needs=_BEAMS),
    "stop_criteria": Field(_SAME, ("EARLY",), ("NEVER", "HEURISTIC"), needs=_BEAMS),
    "num_return_sequences": Field(_SAME, (2,), (1, 3), (0, -1), needs=_BEAMS),
    "do_sample": Field(_CHANCES, (), (True, False)),
    "temperature": Field(_CHANCES, (0.05,), (1e-3, 1, 50.0), (0.0, -1.0), (0.01, 3.0), _SAMPLING),
    "top_k": Field(_CHANCES, (3,), (0, 1, 2, 10_000), (-1,), (1, 20), _SAMPLING),
    "top_p": Field(_CHANCES, (0.6,), (1e-6, 0.999, 1.0), (-0.1, 1.5), (0.05, 1.0), _SAMPLING),
    "min_p": Field(_CHANCES, (0.3,), (0.0, 0.99), (-0.1, 1.5), (0.0, 0.95), _SAMPLING, "2026.2"),
    "rng_seed": Field(_CHANCES, (), (0, 7, 2**32), span=(0, 1000), needs=_SAMPLING),
    "structured_output_config": Field(
        _SAME,
        ({"regex": _PATTERNS[0]},),
        tuple({"regex": pattern} for pattern in _PATTERNS[1:]),
        ({"regex": "(a"}, {"json_schema": "{"}, {}),
        since="2025.3",
    ),
    "num_assistant_tokens": Field(_UNCHANGED, (2,), (1, 20), span=(1, 8)),
    "max_ngram_size": Field(_UNCHANGED, (1,), (2, 200), span=(1, 5)),
    "assistant_confidence_threshold": Field(_UNCHANGED, (0.2,), (1e-3, 1.0), span=(0.01, 0.9)),
    "num_beam_groups": Elsewhere("tests/llm/test_beams.py::test_groups"),
    "diversity_penalty": Elsewhere("tests/llm/test_beams.py::test_groups"),
    "adapters": Elsewhere("tests/llm/test_backends.py::test_lora_adapter_equals_merged_weights"),
    "parsers": Elsewhere("tests/llm/test_parsers.py"),
    "pruning_ratio": Elsewhere("tests/vlm/test_pruning.py"),
    "relevance_weight": Elsewhere("tests/vlm/test_pruning.py"),
    "branching_factor": Elsewhere("tests/llm/test_eagle3.py"),
    "tree_depth": Elsewhere("tests/llm/test_eagle3.py"),
    "return_omni_outputs": Elsewhere("tests/vlm/test_omni.py"),
}


def _generated(name: str) -> Field:
    found = _GENERATION[name]
    assert isinstance(found, Field)
    return found


def _untested(reason: str, names: str) -> Description:
    return dict.fromkeys(names.split(), Untested(reason))


# These pipelines return text, which shows the drawn tokens only where there is no choice.
_GREEDY_TOP_K = replace(_generated("top_k"), usual=(1,), edges=(0, 2, 10_000))
_FOR_TEXT: Description = {**_GENERATION, "top_k": _GREEDY_TOP_K}

_VISION: Description = {
    **_FOR_TEXT,
    "apply_chat_template": Elsewhere("tests/vlm/test_images.py::test_one_image"),
    "max_length": Untested("GenAI does not say whether a picture's tokens count"),
    "echo": Untested("a prompt with a picture has no text to give back"),
    "assistant_confidence_threshold": Untested("no recipe makes a draft model for a VLM"),
}

_SPEECH: Description = {
    **_FOR_TEXT,
    "language": Field(_SAME, ("<|de|>",), ("<|en|>",), ("<|xx|>", "")),
    "task": Field(_SAME, ("translate",), ("transcribe",), ("summarize", "")),
    "initial_prompt": Field(_SAME, ("the inner ear",), ("a",)),
    "hotwords": Field(_SAME, ("Thea",)),
    "suppress_tokens": Field(_SAME, (["@1"],), ([], [0], ["@0", "@2"])),
    "begin_suppress_tokens": Field(_SAME, (["@0"],), ([], ["@1"])),
    "num_return_sequences": replace(_generated("num_return_sequences"), usual=(), edges=(1,)),
    "return_timestamps": Elsewhere("tests/whisper/test_timestamps.py"),
    "max_initial_timestamp_index": Elsewhere("tests/whisper/test_timestamps.py"),
    "word_timestamps": Elsewhere("tests/whisper/test_words.py"),
    "alignment_heads": Elsewhere("tests/whisper/test_words.py"),
    "max_length": Untested("releases of transformers count Whisper's prompt differently"),
    **_untested(
        "it is a fact of the model, which each test reads from generation_config.json",
        """decoder_start_token_id eos_token_id is_multilingual lang_to_id no_timestamps_token_id
        pad_token_id prev_sot_token_id transcribe_token_id translate_token_id""",
    ),
    **_untested(
        "Whisper's config inherits it, and GenAI does not document it for Whisper",
        """adapters apply_chat_template assistant_confidence_threshold echo max_ngram_size
        num_assistant_tokens parsers pruning_ratio relevance_weight structured_output_config""",
    ),
}

GENERATION = {"llm": _GENERATION, "vlm": _VISION, "whisper": _SPEECH}
"""The fields of each pipeline's generation config."""

SCHEDULER: Description = {
    "max_num_batched_tokens": Field(_UNCHANGED, (5,), (1, 2, 32, 33), (0,)),
    "dynamic_split_fuse": Field(_UNCHANGED, (False,)),
    "enable_prefix_caching": Field(_UNCHANGED, (True,)),
    "max_num_seqs": Field(_UNCHANGED, (), (1,), needs={"dynamic_split_fuse": False}),
    "num_kv_blocks": Field(_UNCHANGED, (), (0, 1, 4)),
    "cache_size": Field(_UNCHANGED, (), (1,), needs={"num_kv_blocks": 0}),
    # A request this short stays within the default budgets, so nothing is evicted or skipped.
    "use_cache_eviction": Field(_UNCHANGED, (), (True,)),
    "use_sparse_attention": Field(_UNCHANGED, (), (True,), since="2025.3"),
    "cache_eviction_config": Elsewhere("tests/llm/test_lossy_cache.py"),
    "sparse_attention_config": Elsewhere("tests/llm/test_lossy_cache.py"),
    **_untested(
        "it needs a model with linear attention, and no case has one",
        "cache_interval_multiplier num_linear_attention_blocks",
    ),
}

REFUSED_TOGETHER: tuple[dict[str, Any], ...] = (
    {"min_new_tokens": 9, "max_new_tokens": 3},
    {"num_return_sequences": 2},
    {"num_beams": 2, "num_return_sequences": 3},
    {"num_beams": 3, "num_beam_groups": 2, "diversity_penalty": 1.0},
    {"num_beams": 2, "num_beam_groups": 0},
    {"num_beams": 2, "do_sample": True},
    {"num_beams": 2, "repetition_penalty": 1.5},
    {"num_beams": 2, "presence_penalty": 1.0},
    {"max_ngram_size": 2},
    {"max_new_token": 5},
)
"""Options that contradict each other, that GenAI does not offer together, or that do not exist."""

# Whatever the model says next is in this prompt, so a lookup always finds a candidate.
ALPHABET = "".join(map(chr, range(32, 127)))
PROMPT = "THE 5 QUICK brown foxes (jump) over the lazy dog, the lazy"
_BLOCK = 32
_KEYWORDS = Field(_UNCHANGED, (True,))
_PROMPTS = Field(
    _SAME,
    ((ALPHABET,), ("Hi", PROMPT, "1, 2,")),
    (("a",), *((ALPHABET[: _BLOCK + more],) for more in (-1, 0, 1)), ("Hi", "Hi")),
    (("",), ("Hi", "")),
)

INPUTS: dict[str, dict[str, Field]] = {
    "llm": {
        "prompts": _PROMPTS,
        "entry": Field(_UNCHANGED, ("strings", "stream")),
        "keywords": _KEYWORDS,
    },
    "vlm": {
        "prompts": Field(_SAME, ((ALPHABET,),), (("a",), ("",))),
        "picture": Field(_SAME, ((128, 128),)),
        "entry": Field(_UNCHANGED, ("stream",)),
        "keywords": _KEYWORDS,
    },
    "whisper": {
        # The first is cut inside a word, and the others around one hop and one window of the mel.
        "speech": Field(
            _SAME, (("train", 1.1),), (("train", 0.01), ("train", 0.025), ("train", 0.3))
        ),
        "entry": Field(_UNCHANGED, ("stream",)),
        "keywords": _KEYWORDS,
    },
}
"""What a case chooses besides options."""


def generated_fields(pipeline: str) -> dict[str, Field]:
    """The options and the inputs of which a case is made."""
    described = GENERATION[pipeline] | INPUTS[pipeline]
    return {name: each for name, each in described.items() if isinstance(each, Field)}


def scheduler_fields() -> dict[str, Field]:
    return {name: each for name, each in SCHEDULER.items() if isinstance(each, Field)}
