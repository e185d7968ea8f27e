"""What transformers answers to a case. Options that only GenAI has are applied by their rules.

An option that GenAI does not have either, such as `banned_score`, imitates one of `known_faults`.
"""

from collections import Counter
from typing import TYPE_CHECKING, Any

from genai_compat.pipelines.llm.calls import complete
from genai_compat.pipelines.vlm.calls import TurnData, converse
from genai_compat.pipelines.whisper.calls import recognize
from genai_compat.stages.workers.genai_adapter import Options

if TYPE_CHECKING:
    import regex
    import torch
    import transformers

Rows = list[dict[str, Any]]
"""`RowData`, with the `chances` of each text that sampling can begin with."""

_NATIVE = (
    "max_new_tokens",
    "max_length",
    "repetition_penalty",
    "no_repeat_ngram_size",
    "num_beams",
)
_NATIVE_TO_WHISPER = (
    "language",
    "task",
    "initial_prompt",
    "suppress_tokens",
    "begin_suppress_tokens",
)
_STOP_CRITERIA = {"EARLY": True, "HEURISTIC": False, "NEVER": "never"}
# No search draws so many tokens that it would meet one of a lower chance.
_NEVER_DRAWN = 1e-10
_BANNED = float("-inf")


def answer_text(
    model: Any, tokenizer: Any, prompts: list[str], options: Options, drawn: list[list[int]]
) -> Rows:
    """Under sampling, each row repeats GenAI's `drawn` tokens for as long as they can be drawn."""
    rows: Rows = []
    followed = iter(drawn)
    for prompt in prompts:
        for _ in range(_draws(options)):
            ruled = _Ruled(model, tokenizer, options, next(followed, []))
            found = complete(ruled, tokenizer, [prompt], _arguments(options), _extras(options))
            rows += map(ruled.finished, found)
    return rows


def answer_picture(
    model: Any, tokenizer: Any, processor: Any, turn: TurnData, options: Options
) -> Rows:
    ruled = _Ruled(model, tokenizer, options, [])
    found = converse(ruled, tokenizer, processor, [turn], _arguments(options), _extras(options))
    return list(map(ruled.finished, found)) * _draws(options)


def answer_speech(model: Any, tokenizer: Any, extractor: Any, audio: Any, options: Options) -> Rows:
    # In audio of one window, hot words are a part of the prompt.
    if words := [options[name] for name in ("initial_prompt", "hotwords") if name in options]:
        options = options | {"initial_prompt": " ".join(words)}
    # Where it detects the language, transformers would otherwise put no task into the prompt.
    own = {"task": "transcribe"} | {n: options[n] for n in _NATIVE_TO_WHISPER if n in options}
    ruled = _Ruled(model, tokenizer, options, [])
    found = recognize(ruled, tokenizer, extractor, audio, _arguments(options) | own)
    return list(map(ruled.finished, found))


def _draws(options: Options) -> int:
    return int(options.get("num_return_sequences", 1)) if options.get("do_sample") else 1


def _arguments(options: Options) -> Options:
    arguments = {"do_sample": False} | {name: options[name] for name in _NATIVE if name in options}
    if "max_new_tokens" in options:
        arguments["max_new_tokens"] = max(1, options["max_new_tokens"])
        arguments.pop("max_length", None)
    if "repetition_penalty" in options:
        is_ours = "penalised_prompt" in options
        arguments["repetition_penalty"] = 1.0 if is_ours else float(options["repetition_penalty"])
    if options.get("num_beams", 1) > 1:
        arguments["num_return_sequences"] = options.get("num_return_sequences", 1)
        arguments["length_penalty"] = options.get("length_penalty", 1.0)
        arguments["early_stopping"] = _STOP_CRITERIA[options.get("stop_criteria", "HEURISTIC")]
    return arguments


def _extras(options: Options) -> Options:
    passed = {name: options.get(name) for name in ("apply_chat_template", "ignore_eos")}
    return passed | {"logprobs": 1, "stop_token_ids": _stop_tokens(options)}


def _stop_tokens(options: Options) -> list[int]:
    own = [options["eos_token_id"]] if "eos_token_id" in options else []
    return [*own, *options.get("stop_token_ids", ())]


class _Ruled:
    """A model whose `generate` keeps to the further rules, for one request."""

    def __init__(self, model: Any, tokenizer: Any, options: Options, drawn: list[int]) -> None:
        self.model, self.tokenizer, self.options, self.drawn = model, tokenizer, options, drawn
        self.ends = [model.generation_config.eos_token_id, *_stop_tokens(options)]
        self.start = 0
        self.first_chances: list[float] = []
        self.pieces: list[str] = []
        self.is_cornered = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def generate(self, **arguments: Any) -> Any:
        processors = [self, *arguments.get("logits_processor", ())]
        arguments["logits_processor"] = transformers.LogitsProcessorList(processors)
        if self.options.get("num_beams", 1) == 1:
            arguments["stopping_criteria"] = transformers.StoppingCriteriaList([self._has_ended])
        with torch.inference_mode():
            return self.model.generate(**arguments)

    def finished(self, found: Any) -> dict[str, Any]:
        row: dict[str, Any] = dict(found) | {"is_cornered": self.is_cornered, "chances": Counter()}
        for token, chance in enumerate(self.first_chances):
            row["chances"][self._text([token])] += chance
        if self.options.get("max_new_tokens") == 0:
            row |= {"tokens": [], "text": ""}
        checked = range(1, len(row["tokens"]) + 1 - self.options.get("unchecked_tokens", 0))
        cuts = (self._before_stop(row["tokens"][:count]) for count in checked)
        row["text"] = next((text for text in cuts if text is not None), row["text"])
        if self.options.get("echo"):
            prompt = row["prompt_tokens"]
            row |= {"tokens": prompt + row["tokens"], "text": self._text(prompt) + row["text"]}
            row["steps"] = []
        return row

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        """Applies the rules. transformers inspects a bound method far more slowly, at each step."""
        self.start = self.start or input_ids.shape[1]
        scores = scores.clone()
        for row, answer in zip(scores, input_ids[:, self.start :].tolist(), strict=True):
            self._nudge(row, len(answer))
            self._penalise(row, answer)
            self._ban(row, answer)
            if self.options.get("do_sample"):
                self._follow(row, len(answer))
        return scores

    def _nudge(self, row: Any, step: int) -> None:
        if "nudge" in self.options:
            seed, size = self.options["nudge"]
            noise = torch.rand(len(row), generator=torch.Generator().manual_seed(seed + step))
            row += (2 * noise - 1) * size

    def _penalise(self, row: Any, answer: list[int]) -> None:
        if "penalised_prompt" in self.options:
            seen = [*{*self.tokenizer.encode(self.options["penalised_prompt"]), *answer}]
            penalty = self.options["repetition_penalty"]
            row[seen] = torch.where(row[seen] < 0, row[seen] * penalty, row[seen] / penalty)
        for name in ("presence_penalty", "frequency_penalty"):
            if answer and self.options.get(name):
                counts = torch.bincount(torch.tensor(answer), minlength=len(row))
                times = counts if name == "frequency_penalty" else counts.clamp(max=1)
                row -= self.options[name] * times * torch.where(row < 0, -1, 1)

    def _ban(self, row: Any, answer: list[int]) -> None:
        if len(answer) < self.options.get("min_new_tokens", 0):
            row[self.ends] = self.options.get("banned_score", _BANNED)
        if structure := self.options.get("structured_output_config"):
            pattern, text = regex.compile(structure["regex"]), self._text(answer)
            self.pieces = self.pieces or self._pieces(len(row))
            fits = [bool(pattern.fullmatch(text + each, partial=True)) for each in self.pieces]
            allowed = torch.tensor(fits)
            allowed[self.ends] = bool(pattern.fullmatch(text))
            row[~allowed] = _BANNED
        if row.max() == _BANNED:
            self.is_cornered, row[self.ends[0]] = True, 0

    def _follow(self, row: Any, step: int) -> None:
        chances = self._chances(row[None])
        self.first_chances = self.first_chances or chances.tolist()
        if step < len(self.drawn) and chances[self.drawn[step] % len(row)] > _NEVER_DRAWN:
            row[torch.arange(len(row)) != self.drawn[step] % len(row)] = _BANNED

    def _chances(self, scores: Any) -> Any:
        options = self.options
        scores = scores.double() / options.get("temperature", 1)
        if options.get("top_k"):
            scores = transformers.TopKLogitsWarper(options["top_k"])(None, scores)
        if options.get("top_p", 1) < 1:
            scores = transformers.TopPLogitsWarper(options["top_p"])(None, scores)
        chances = scores[0].softmax(0)
        # transformers 4.40 has no class for this.
        chances[chances < options.get("min_p", 0) * chances.max()] = 0
        return chances / chances.sum()

    def _has_ended(self, input_ids: Any, _scores: Any, **_: Any) -> Any:
        answer = input_ids[0, self.start :].tolist()
        is_end = answer[-1] in self.ends and not self.options.get("ignore_eos")
        is_cut = "unchecked_tokens" not in self.options and self._before_stop(answer) is not None
        return torch.tensor([is_end or is_cut])

    def _before_stop(self, tokens: list[int]) -> str | None:
        """The text of the whole tokens that reach the first stop string, or its end if included."""
        if not (stops := self.options.get("stop_strings")):
            return None
        text = self._text(tokens)
        begin = len(self._text(tokens[: self.options.get("searches_from_token", 0)]))
        longest = max(len(self.tokenizer.tokenize(stop)) for stop in stops)
        if len(tokens) < longest + self.options.get("waits_for_longest_stop_and", -longest):
            return None
        if self.options.get("searches_last_tokens"):
            begin = max(begin, len(self._text(tokens[:-longest])))
        found = [(text.find(stop, begin), len(stop)) for stop in stops if stop in text[begin:]]
        if not found:
            return None
        place, length = min(found, key=sum)
        kept = text[: place + length * self.options.get("include_stop_str_in_output", 0)].rstrip()
        starts = (self._text(tokens[:count]) for count in range(len(tokens) + 1))
        return next(start for start in starts if start.startswith(kept))

    def _pieces(self, count: int) -> list[str]:
        tokens = self.tokenizer.convert_ids_to_tokens(list(range(count)))
        return [self.tokenizer.convert_tokens_to_string([token]) for token in tokens]

    def _text(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))
