"""Reference generation for language models, with or without pictures."""

from typing import TYPE_CHECKING, Any

from genai_compat.stages.rows import RowData
from genai_compat.stages.workers.hf_trace import leaders_of, rounding_of, trace

if TYPE_CHECKING:
    import torch
    import transformers

_SAME_NAME = [
    "max_new_tokens",
    "max_length",
    "min_new_tokens",
    "repetition_penalty",
    "no_repeat_ngram_size",
    "num_beams",
    "num_beam_groups",
    "diversity_penalty",
    "length_penalty",
    "num_return_sequences",
]
_APPLIED_HERE = [
    "apply_chat_template",
    "echo",
    "ignore_eos",
    "include_stop_str_in_output",
    "logprobs",
    "stop_strings",
    "stop_token_ids",
]
_EARLY_STOPPING = {"EARLY": True, "HEURISTIC": False, "NEVER": "never"}


def translated(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """GenAI's options as the `arguments` and the `extras` of `generate`. Runs in any process."""
    if unknown := options.keys() - {"stop_criteria", *_SAME_NAME, *_APPLIED_HERE}:
        raise ValueError(f"transformers has no counterpart of {sorted(unknown)}")
    arguments = {"do_sample": False} | {
        name: options[name] for name in _SAME_NAME if name in options
    }
    if "stop_criteria" in options:
        arguments["early_stopping"] = _EARLY_STOPPING[options["stop_criteria"]]
    return arguments, {name: options[name] for name in _APPLIED_HERE if name in options}


def generate(
    model: Any, tokenizer: Any, inputs: Any, arguments: dict[str, Any], extras: dict[str, Any]
) -> list[RowData]:
    """One row for each returned sequence."""
    prompt = inputs["input_ids"][0].tolist()
    ends = _end_tokens(model, tokenizer, extras)
    arguments = arguments | {"eos_token_id": ends, "pad_token_id": ends[0]}
    if "stop_strings" in extras:
        stop = _StopAtString(tokenizer, len(prompt), extras["stop_strings"])
        arguments["stopping_criteria"] = transformers.StoppingCriteriaList([stop])
    output = model.generate(
        **inputs, **arguments, return_dict_in_generate=True, output_scores=True, output_logits=True
    )
    is_beam, rows = "sequences_scores" in output, []
    for index, sequence in enumerate(output.sequences.tolist()):
        tokens = _unpadded(sequence[len(prompt) :], ends)
        score = (
            float(output.sequences_scores[index])
            if is_beam
            else _log_probability(output, tokens, extras)
        )
        if extras.get("echo"):
            tokens = prompt + tokens
        text = tokenizer.decode(tokens, skip_special_tokens=True)
        if "stop_strings" in extras:
            text = _cut_at_stop_string(text, extras)
        leaders = [] if is_beam or extras.get("echo") else list(map(leaders_of, output.scores))
        row: RowData = {"prompt_tokens": prompt, "tokens": tokens, "text": text, "score": score}
        row |= {"is_beam": is_beam, "end_tokens": ends, "steps": trace(tokenizer, tokens, leaders)}
        row["score_rounding"] = 0.0 if is_beam else rounding_of(output.logits)
        rows.append(row)
    return rows


def _log_probability(output: Any, tokens: list[int], extras: dict[str, Any]) -> float | None:
    """GenAI's figure includes a penalty before 2026.2, so there is none then unless asked for."""
    if "logprobs" not in extras and not all(map(torch.equal, output.logits, output.scores)):
        return None
    steps = zip(output.logits, tokens, strict=False)
    return sum(float(logits[0].double().log_softmax(0)[token]) for logits, token in steps)


def _end_tokens(model: Any, tokenizer: Any, extras: dict[str, Any]) -> list[int]:
    if extras.get("ignore_eos"):
        # Some releases read an empty list as "use the model's", so name a token that cannot occur.
        return [2**30]
    own = model.generation_config.eos_token_id
    if own is None:
        own = tokenizer.eos_token_id
    return [*(own if isinstance(own, list) else [own]), *extras.get("stop_token_ids", ())]


def _unpadded(tokens: list[int], ends: list[int]) -> list[int]:
    last = next((i for i, token in enumerate(tokens) if token in ends), len(tokens))
    return tokens[: last + 1]


def _cut_at_stop_string(text: str, extras: dict[str, Any]) -> str:
    stops = [stop for stop in extras["stop_strings"] if stop in text]
    if not stops:
        return text
    first = min(stops, key=lambda stop: text.index(stop) + len(stop))
    kept = len(first) if extras.get("include_stop_str_in_output") else 0
    return text[: text.index(first) + kept]


class _StopAtString:
    """Transformers' own criterion is missing from 4.40, and also matches inside the prompt."""

    def __init__(self, tokenizer: Any, prompt_length: int, stops: list[str]) -> None:
        self.tokenizer, self.prompt_length, self.stops = tokenizer, prompt_length, stops

    def __call__(self, input_ids: Any, _scores: Any, **_: Any) -> Any:
        answers = input_ids[:, self.prompt_length :].tolist()
        texts = [self.tokenizer.decode(answer, skip_special_tokens=True) for answer in answers]
        return torch.tensor([any(stop in text for stop in self.stops) for text in texts])
