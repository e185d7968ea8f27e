"""Recording what else a generation nearly chose at each step."""

from os.path import commonprefix
from typing import Any

import transformers

_LEADERS = 5
# A token's text depends on its neighbours only, so decoding this many before it is enough.
_CONTEXT = 6


class ScoreSpy(transformers.LogitsProcessor):  # type: ignore[misc]  # untyped base
    """Runs after every other processor, in all releases and for all kinds of model."""

    def __init__(self) -> None:
        self.steps: list[list[tuple[int, float]]] = []

    def __call__(self, _input_ids: Any, scores: Any) -> Any:
        values, tokens = scores[0].topk(_LEADERS)
        gaps = (values[0] - values).tolist()
        leaders = zip(tokens.tolist(), gaps, strict=True)
        self.steps.append([(token, gap) for token, gap in leaders if gap < float("inf")])
        return scores

    def as_argument(self) -> Any:
        return transformers.LogitsProcessorList([self])


def decode(tokenizer: Any, tokens: list[int]) -> str:
    return str(tokenizer.decode(tokens, skip_special_tokens=True))


def trace(tokenizer: Any, tokens: list[int], spy: ScoreSpy | None) -> list[dict[str, Any]]:
    """For each token: where its text begins, its text, and its rivals with their gaps."""
    text = decode(tokenizer, tokens)
    # Whisper adds prompt tokens and drops unfinished segments, so steps are matched by token.
    pending = list(spy.steps) if spy else []
    steps = []
    for position, token in enumerate(tokens):
        match = next((i for i, leaders in enumerate(pending) if leaders[0][0] == token), None)
        rivals = [] if match is None else pending[match][1:]
        del pending[: 0 if match is None else match + 1]
        context = tokens[max(0, position - _CONTEXT) : position]
        steps.append(
            {
                "offset": _shared(decode(tokenizer, tokens[:position]), text),
                "text": tokenizer.decode([token]),
                "rivals": [
                    {"token": rival, "gap": gap, "text": _added_text(tokenizer, context, rival)}
                    for rival, gap in rivals
                ],
            }
        )
    return steps


def _added_text(tokenizer: Any, context: list[int], token: int) -> str:
    before, after = decode(tokenizer, context), decode(tokenizer, [*context, token])
    return after[_shared(before, after) :]


def _shared(left: str, right: str) -> int:
    return len(commonprefix([left, right]))  # noqa: RUF071 - these are texts, not paths
