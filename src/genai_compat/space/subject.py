"""A case's model: asking the reference and GenAI."""

import re
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from genai_compat.models import tiny_gguf
from genai_compat.models.tiny_llms import LLAMA, LLAMA_DRAFT, LLAMA_TERSE
from genai_compat.models.tiny_variants import LLAMA_WITH_LORA_HEAD, PHI_NEGATIVE
from genai_compat.models.tiny_vlms import LLAVA, QWEN2_VL
from genai_compat.models.tiny_whisper import WHISPER_RANDOM
from genai_compat.pipelines.llm.calls import load_batcher
from genai_compat.pipelines.subject import Subject
from genai_compat.pipelines.vlm.calls import TurnData
from genai_compat.pipelines.witness import Witness
from genai_compat.samples.audio import SAMPLE_RATE, clip
from genai_compat.samples.pictures import flat_picture, picture
from genai_compat.space import genai_calls, reference_calls
from genai_compat.space.case import Case
from genai_compat.space.choices import LENGTH, has_invalid_value
from genai_compat.space.reference_calls import Rows
from genai_compat.stages import backends
from genai_compat.stages.backends import Backend
from genai_compat.stages.calls import Call, call
from genai_compat.stages.runtime import Loader
from genai_compat.stages.session import Stages
from genai_compat.stages.workers.genai_adapter import Options

RECIPES = (
    LLAMA,
    LLAMA_TERSE,
    LLAMA_WITH_LORA_HEAD,
    PHI_NEGATIVE,
    LLAVA,
    QWEN2_VL,
    WHISPER_RANDOM,
    tiny_gguf.QWEN2,
)
_MODELS = {recipe.name: recipe for recipe in RECIPES}

_DRAFTS = {"good-draft": LLAMA, "poor-draft": LLAMA_DRAFT}
_BACKENDS = {
    backend.name: backend
    for backend in (
        backends.DEFAULT,
        *backends.ATTENTION_BACKENDS,
        backends.CONTINUOUS_BATCHING,
        backends.PROMPT_LOOKUP,
    )
}
_FROM_THE_ANSWER = re.compile(r"@(\d\d?)(?::(\d+))?|@prompt\+(\d+)")
# These would hide the part of the answer from which a value is taken.
_SHORTEN = ("echo", "do_sample", "num_return_sequences", "min_new_tokens")
_IDLE = (
    "logprobs",
    "rng_seed",
    "max_ngram_size",
    "num_assistant_tokens",
    "assistant_confidence_threshold",
)
_DEPENDENT = {
    "do_sample": ("temperature", "top_k", "top_p", "min_p"),
    "num_beams": ("length_penalty", "stop_criteria"),
    "stop_strings": ("include_stop_str_in_output",),
}
_NEUTRAL: Options = {
    **dict.fromkeys(("apply_chat_template", "echo", "ignore_eos"), False),
    **dict.fromkeys(("presence_penalty", "frequency_penalty", "min_new_tokens"), 0),
    **dict.fromkeys(("num_beams", "num_return_sequences"), 1),
}
# A request to a tiny model takes milliseconds.
_PATIENCE = 15


@dataclass(frozen=True)
class CaseSubject(Subject):
    @classmethod
    def of(cls, case: Case, stages: Stages) -> "CaseSubject":
        return cls(_MODELS[case.model], stages)

    def settled(self, case: Case) -> Case:
        """The case with real values in place of those that begin with "@"."""
        open_names = [name for name, value in case.options.items() if _is_open(value)]
        if not open_names:
            return case
        invalid = [name for name in case.options if has_invalid_value(case, name)]
        plain = case.without(*open_names, *invalid, *_SHORTEN).but(max_new_tokens=LENGTH)
        row = self.reference(replace(plain, prompts=plain.prompts[:1]))[0]
        return case.but(**{name: _filled(case.options[name], row) for name in open_names})

    def reference(
        self, case: Case, drawn: list[list[int]] | None = None, *, optimum: bool = False
    ) -> Rows:
        options = _for_reference(case.options | case.as_if)

        def question(on: Witness) -> Call[Rows]:
            inputs, both = _inputs(case), (on.model, on.tokenizer)
            if case.pipeline == "llm":
                prompts = inputs["prompts"]
                return call(reference_calls.answer_text, *both, prompts, options, drawn or [])
            if case.pipeline == "vlm":
                turn = TurnData(text=case.prompts[0], images=inputs["images"], videos=[])
                return call(reference_calls.answer_picture, *both, on.processor, turn, options)
            extractor, audio = on.feature_extractor, inputs["audio"]
            return call(reference_calls.answer_speech, *both, extractor, audio, options)

        return self._ask(question, optimum=optimum)

    def genai(self, case: Case, *, caught: str | None = None) -> genai_calls.Reply:
        options = ({"apply_chat_template": False} if case.pipeline == "llm" else {}) | case.options
        is_adapted = self.recipe is LLAMA_WITH_LORA_HEAD
        runner = CaseSubject(LLAMA, self.stages) if is_adapted else self
        how = (_inputs(case), case.entry, case.keywords, options, caught)
        with self.stages.runtime.waiting_at_most(_PATIENCE):
            return runner._run(self.backend(case), genai_calls.reply, *how)

    def backend(self, case: Case) -> Backend:
        if case.has_draft:
            backend = backends.speculative(self.sibling(_DRAFTS[case.backend]).export)
        else:
            backend = _BACKENDS[case.backend]
        if case.scheduler:
            scheduler = {"num_kv_blocks": 64} | case.scheduler
            backend += Backend("scheduled", {"scheduler_config": scheduler})
        if self.recipe is LLAMA_WITH_LORA_HEAD:
            return backends.with_adapter(backend, self.checkpoint / "adapter.safetensors")
        return backend

    def _loader(self, backend: Backend) -> Loader:
        return load_batcher if "batching" in backend.traits else super()._loader(backend)


def _inputs(case: Case) -> Options:
    if case.speech:
        name, seconds = case.speech
        return {"audio": clip(name)[: round(seconds * SAMPLE_RATE)]}
    if case.pipeline == "llm":
        return {"prompts": list(case.prompts)}
    size = case.picture
    # Resizing has tests of its own. A flat picture stays as it is under any method.
    images = [picture(1) if size == (128, 128) else flat_picture(*size)] if size else []
    return {"prompts": list(case.prompts), "images": images}


def _for_reference(given: Options) -> Options:
    """Without the options that have no say, many requests share one reference."""
    idle = {*_IDLE}
    for needed, names in _DEPENDENT.items():
        if not given.get(needed) or given[needed] == _NEUTRAL.get(needed):
            idle |= {needed, *names}
    idle |= {name for name, value in _NEUTRAL.items() if given.get(name) == value}
    idle |= {"max_length"} if "max_new_tokens" in given else set()
    idle |= {"num_return_sequences"} if given.get("max_new_tokens") == 0 else set()
    return {n: value for n, value in sorted(given.items()) if value is not None and n not in idle}


def _is_open(value: object) -> bool:
    values = value if isinstance(value, list) else [value]
    return any(isinstance(each, str) and _FROM_THE_ANSWER.fullmatch(each) for each in values)


def _filled(value: Any, row: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_filled(each, row) for each in value]
    if not (isinstance(value, str) and (found := _FROM_THE_ANSWER.fullmatch(value))):
        return value
    first, last, more = found.groups()
    if more:
        return len(row["prompt_tokens"]) + int(more)
    # A short answer has no such place, so its places count round.
    tokens = row["tokens"] or [0]
    place = int(first) % len(tokens)
    if not last:
        return tokens[place]
    words = [step["text"] for step in row["steps"][place : place + int(last) - int(first)]]
    return re.sub(r"<\|\w+\|>", "", "".join(words)) or "a"
