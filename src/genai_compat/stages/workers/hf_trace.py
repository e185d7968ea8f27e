"""Recording what else a generation nearly chose at each step."""

from os.path import commonprefix
from typing import Any

from genai_compat.stages.rows import StepData

_LEADERS = 5
# A token's text depends on its neighbours only, so decoding this many before it is enough.
_CONTEXT = 6


Leaders = list[tuple[int, float]]
"""The best tokens of one step, each with its gap to the very best."""


def leaders_of(scores: Any) -> Leaders:
    values, tokens = scores[0].topk(_LEADERS)
    leaders = zip(tokens.tolist(), (values[0] - values).tolist(), strict=True)
    return [(token, gap) for token, gap in leaders if gap < float("inf")]


def rounding_of(steps: Any) -> float:
    """GenAI adds up a softmax one f32 term at a time, which drops the terms this far below 1."""
    chances = (logits[0].softmax(0) for logits in steps)
    return sum(float(each[each < 2**-24].sum()) for each in chances)


class ScoreSpy:
    """A logits processor, for where `generate` returns no scores. It runs after all others."""

    def __init__(self) -> None:
        self.steps: list[Leaders] = []

    def __call__(self, _input_ids: Any, scores: Any) -> Any:
        self.steps.append(leaders_of(scores))
        return scores


def decode(tokenizer: Any, tokens: list[int]) -> str:
    return str(tokenizer.decode(tokens, skip_special_tokens=True))


def trace(tokenizer: Any, tokens: list[int], leaders: list[Leaders]) -> list[StepData]:
    """For each token: where its text begins, its text, and its rivals with their gaps."""
    text = decode(tokenizer, tokens)
    # Whisper adds prompt tokens and drops unfinished segments, so steps are matched by token.
    pending = list(leaders)
    steps: list[StepData] = []
    for position, token in enumerate(tokens):
        match = next((i for i, best in enumerate(pending) if best[0][0] == token), None)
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
