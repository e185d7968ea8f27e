"""Reference generation for language models, with or without pictures."""

from typing import Any

import torch
import transformers

from .hf_adapter import load
from .hf_trace import ScoreSpy, decode, trace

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
_APPLIED_HERE = ["apply_chat_template", "echo", "stop_strings", "include_stop_str_in_output"]
_EARLY_STOPPING = {"EARLY": True, "HEURISTIC": False, "NEVER": "never"}


def complete(source: dict[str, Any], prompts: list[str], options: dict[str, Any]) -> list[Any]:
    """Each prompt on its own, so that no padding touches the reference."""
    checkpoint, model = load(source)
    tokenizer, rows = checkpoint.tokenizer, []
    for prompt in prompts:
        if options.get("apply_chat_template"):
            inputs = _chat_inputs(tokenizer, [{"role": "user", "content": prompt}])
        else:
            inputs = tokenizer(prompt, return_tensors="pt", return_token_type_ids=False)
        rows += generate(model, tokenizer, inputs, options)
    return rows


def chat(
    source: dict[str, Any], system: str, turns: list[str], options: dict[str, Any]
) -> list[Any]:
    checkpoint, model = load(source)
    messages = [{"role": "system", "content": system}] if system else []
    rows = []
    for turn in turns:
        messages.append({"role": "user", "content": turn})
        inputs = _chat_inputs(checkpoint.tokenizer, messages)
        rows += generate(model, checkpoint.tokenizer, inputs, options)
        messages.append({"role": "assistant", "content": rows[-1]["text"]})
    return rows


def next_token_logits(source: dict[str, Any], prompt: str) -> list[float]:
    checkpoint, model = load(source)
    inputs = checkpoint.tokenizer(prompt, return_tensors="pt", return_token_type_ids=False)
    with torch.no_grad():
        return list(model(**inputs).logits[0, -1].tolist())


def generate(model: Any, tokenizer: Any, inputs: Any, options: dict[str, Any]) -> list[Any]:
    """One row for each returned sequence."""
    prompt = inputs["input_ids"][0].tolist()
    arguments = _translate(options, model, tokenizer)
    spy = ScoreSpy() if options.get("num_beams", 1) == 1 else None
    if spy:
        arguments["logits_processor"] = spy.as_argument()
    if "stop_strings" in options:
        stop = _StopAtString(tokenizer, len(prompt), options["stop_strings"])
        arguments["stopping_criteria"] = transformers.StoppingCriteriaList([stop])
    output = model.generate(**inputs, **arguments, output_scores=not spy)
    rows = []
    for index, sequence in enumerate(output.sequences.tolist()):
        tokens = _unpadded(sequence[len(prompt) :], arguments["eos_token_id"])
        shown = prompt + tokens if options.get("echo") else tokens
        rows.append(
            {
                "prompt_tokens": prompt,
                "tokens": shown,
                "text": _cut_at_stop_string(decode(tokenizer, shown), options),
                "steps": trace(tokenizer, shown, None if options.get("echo") else spy),
                "score": None if spy else float(output.sequences_scores[index]),
                "end_tokens": arguments["eos_token_id"],
            }
        )
    return rows


def _chat_inputs(tokenizer: Any, messages: list[dict[str, str]]) -> Any:
    text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    return tokenizer(
        text, add_special_tokens=False, return_tensors="pt", return_token_type_ids=False
    )


def _translate(options: dict[str, Any], model: Any, tokenizer: Any) -> dict[str, Any]:
    """GenAI's option names as arguments of `generate`."""
    translated = {"stop_criteria", "stop_token_ids", "ignore_eos", *_SAME_NAME, *_APPLIED_HERE}
    if unknown := options.keys() - translated:
        raise ValueError(f"transformers has no counterpart of {sorted(unknown)}")
    arguments = {name: options[name] for name in _SAME_NAME if name in options}
    if "stop_criteria" in options:
        arguments["early_stopping"] = _EARLY_STOPPING[options["stop_criteria"]]
    own = model.generation_config.eos_token_id
    own = tokenizer.eos_token_id if own is None else own
    ends = [*(own if isinstance(own, list) else [own]), *options.get("stop_token_ids", ())]
    if options.get("ignore_eos"):
        # Some releases read an empty list as "use the model's", so name a token that cannot occur.
        ends = [2**30]
    fixed = {"do_sample": False, "return_dict_in_generate": True, "pad_token_id": ends[0]}
    return arguments | fixed | {"eos_token_id": ends}


def _unpadded(tokens: list[int], ends: list[int]) -> list[int]:
    last = next((i for i, token in enumerate(tokens) if token in ends), len(tokens))
    return tokens[: last + 1]


def _cut_at_stop_string(text: str, options: dict[str, Any]) -> str:
    stops = [stop for stop in options.get("stop_strings", ()) if stop in text]
    if not stops:
        return text
    first = min(stops, key=lambda stop: text.index(stop) + len(stop))
    kept = len(first) if options.get("include_stop_str_in_output") else 0
    return text[: text.index(first) + kept]


class _StopAtString(transformers.StoppingCriteria):  # type: ignore[misc]  # untyped base
    """Transformers' own criterion is missing from 4.40, and also matches inside the prompt."""

    def __init__(self, tokenizer: Any, prompt_length: int, stops: list[str]) -> None:
        self.tokenizer, self.prompt_length, self.stops = tokenizer, prompt_length, stops

    def __call__(self, input_ids: Any, _scores: Any, **_: Any) -> Any:
        texts = [decode(self.tokenizer, row[self.prompt_length :]) for row in input_ids.tolist()]
        return torch.tensor([any(stop in text for stop in self.stops) for text in texts])
