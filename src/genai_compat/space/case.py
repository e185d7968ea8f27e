"""A case: one request to one pipeline, as plain data."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import field
from msgspec.structs import replace

from genai_compat.pipelines.searching import BaseCase

Entry = Literal["tokens", "strings", "stream", "draws"]

PIPELINE_OF = {
    "llama": "llm",
    "llama-terse": "llm",
    "llama-lora-head": "llm",
    "phi-negative": "llm",
    "gguf-qwen2-q8_0": "llm",
    "llava": "vlm",
    "qwen2-vl": "vlm",
    "whisper-random": "whisper",
}
FAST_PATHS = ("prompt-lookup", "good-draft", "poor-draft")
PENALTIES = ("repetition_penalty", "presence_penalty", "frequency_penalty")


class Case(BaseCase, frozen=True, kw_only=True):
    backend: str
    scheduler: dict[str, Any] = field(default_factory=dict)
    """Fields of GenAI's `SchedulerConfig`, on top of the backend's own."""
    prompts: tuple[str, ...] = ()
    picture: tuple[int, int] | None = None
    """Its height and width."""
    speech: tuple[str, float] | None = None
    """A clip, and the second at which it is cut."""
    entry: Entry
    """How GenAI answers. "draws" samples the first token a thousand times."""
    keywords: bool = False
    """Whether the options are keyword arguments, and not attributes of a config."""
    options: dict[str, Any]
    """By GenAI's names. "@3" is token 3 of the answer without such options, "@3:5" the text of
    its tokens 3 and 4, and "@prompt+5" the prompt's length plus 5."""
    before: tuple["Case", ...] = ()
    as_if: dict[str, Any] = field(default_factory=dict)
    """Options that only the reference gets, so that it imitates a known fault."""

    @property
    def pipeline(self) -> str:
        return PIPELINE_OF[self.model]

    @property
    def has_beams(self) -> bool:
        return bool(self.options.get("num_beams", 1) > 1)

    @property
    def is_sampled(self) -> bool:
        return bool(self.options.get("do_sample"))

    @property
    def sequences(self) -> int:
        """How many answers each prompt gets."""
        return int(self.options.get("num_return_sequences", 1))

    @property
    def is_fast(self) -> bool:
        return self.backend in FAST_PATHS

    @property
    def has_draft(self) -> bool:
        return self.backend.endswith("-draft")

    @property
    def step(self) -> int:
        """How many tokens the scheduler takes at once."""
        usual = 16 if self.backend == "batching" else 256
        return int(self.scheduler.get("max_num_batched_tokens", usual))

    @property
    def has_small_cache(self) -> bool:
        return bool(0 < self.scheduler.get("num_kv_blocks", 0) < 16)

    @property
    def caches_prefixes(self) -> bool:
        """Paged attention does so by default, where no scheduler is given."""
        is_default = self.backend == "paged" and not self.scheduler
        return is_default or bool(self.scheduler.get("enable_prefix_caching"))

    @property
    def is_echo_alone(self) -> bool:
        return self.has("echo") and self.options.get("max_new_tokens") == 0

    def has(self, *names: str) -> bool:
        """Whether any of these options is set, to something other than zero or nothing."""
        return any(self.options.get(name) for name in names)

    def but(self, **options: Any) -> "Case":
        return replace(self, options=self.options | options)

    def without(self, *names: str) -> "Case":
        kept = {name: value for name, value in self.options.items() if name not in names}
        return replace(self, options=kept)

    def imitating(self, **options: Any) -> "Case":
        return replace(self, as_if=self.as_if | options)


def is_defined(case: Case) -> bool:
    """Whether GenAI offers the combination, and the manual gives it a meaning."""
    return is_offered(case) and not any(_doubts(case))


def is_offered(case: Case) -> bool:
    """Whether GenAI says that it takes these options together, on this backend."""
    return not any(_conflicts(case))


def _conflicts(case: Case) -> Iterator[object]:
    options, is_several = case.options, case.has_beams or case.sequences > 1
    is_penalised = options.get(PENALTIES[0], 1) != 1 or case.has(*PENALTIES[1:])
    yield case.has_beams and (case.is_sampled or is_penalised)
    yield case.sequences > (1000 if case.is_sampled else options.get("num_beams", 1))
    yield is_several and (case.is_fast or case.entry == "stream")
    yield case.sequences > 1 and case.pipeline == "whisper"
    yield options.get("min_new_tokens", 0) > options.get("max_new_tokens", 1000)
    yield options.get("max_new_tokens") == 0 and not case.has("echo")
    yield len(case.prompts) > 1 and (case.entry == "stream" or case.pipeline != "llm")
    yield case.has("max_ngram_size") != (case.backend == "prompt-lookup")


def _doubts(case: Case) -> Iterator[object]:
    options, is_text = case.options, case.entry in ("strings", "stream")
    yield case.has("assistant_confidence_threshold") and not case.has_draft
    yield (
        case.has("num_assistant_tokens") + case.has("assistant_confidence_threshold")
        != case.is_fast
    )
    yield case.scheduler and case.backend in ("stateful", "default")
    yield case.entry == "tokens" and (case.pipeline != "llm" or case.has("apply_chat_template"))
    # These have no one right answer. docs/options.md says why.
    yield case.has("structured_output_config") and (
        case.has("ignore_eos", "stop_token_ids") or "eos_token_id" in options
    )
    if options.get("no_repeat_ngram_size") == 1:
        # The tiny vocabulary would soon have no token left.
        yield case.has("structured_output_config") or any(len(set(p)) > 50 for p in case.prompts)
    yield "max_length" in options and (len(case.prompts) > 1 or case.pipeline != "llm")
    # Text does not show which tokens were drawn, and neither does a stop string that is left out.
    is_open = case.is_sampled and options.get("top_k") != 1
    yield is_open and is_text
    yield is_open and case.has("stop_strings") and not case.has("include_stop_str_in_output")
    if case.entry == "draws":
        yield not case.is_sampled or case.is_fast or case.pipeline == "whisper"
        yield len(case.prompts) > 1 or case.sequences > 1 or options.get("max_new_tokens") != 1
        yield case.has("echo", "stop_strings", "max_length")
    yield case.pipeline == "whisper" and case.has_beams and case.has("stop_token_ids")
