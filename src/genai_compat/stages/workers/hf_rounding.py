"""How far rounding alone moves a model's scores: PyTorch in bf16 against itself in f32."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any, TypedDict

from genai_compat.stages.workers.hf_adapter import rope_restored

if TYPE_CHECKING:
    import torch
    import transformers

_LEADERS = 5
# Stands for the infinite gap of a banned token.
_BANNED = 1e4
# The levels and the group size, as optimum-intel compresses by default.
_GRIDS = {"int8": (255, 0), "int4": (15, 128)}


class DriftData(TypedDict):
    """For each token of an answer."""

    gaps: list[float]
    """How far PyTorch in f32 scores that token below its own choice."""
    errors: list[float]
    """How far rounding moves such a gap, at most, among the leading tokens."""


def rounded(model: Any, weight_format: str) -> Any:
    """A copy in bf16, with each matrix first rounded to the weight format."""
    copy = deepcopy(model)
    tables = {id(each.weight) for each in copy.modules() if isinstance(each, torch.nn.Embedding)}
    # Not `copy.bfloat16()`, which would round the frequencies of RoPE too.
    for weight in copy.parameters():
        if weight_format in _GRIDS and weight.ndim == 2:
            grid = _GRIDS["int8" if id(weight) in tables else weight_format]
            weight.data = _on_grid(weight.data, *grid)
        weight.data = weight.data.bfloat16()
    return copy


def _on_grid(matrix: Any, levels: int, group: int) -> Any:
    width = matrix.shape[1]
    groups = matrix.reshape(-1, group if group and width % group == 0 else width)
    low = groups.amin(1, keepdim=True)
    step = ((groups.amax(1, keepdim=True) - low) / levels).clamp(min=1e-12)
    return (((groups - low) / step).round() * step + low).reshape(matrix.shape)


class _Dictation:
    """A logits processor that keeps each step's scores, and then forces the given token."""

    def __init__(self, tokens: list[int]) -> None:
        self.tokens = tokens
        self.scores: list[Any] = []

    def __call__(self, _input_ids: Any, scores: Any) -> Any:
        forced = torch.full_like(scores, -torch.inf)
        forced[0, self.tokens[min(len(self.scores), len(self.tokens) - 1)]] = 0
        self.scores.append(scores[0].float().clamp(min=-_BANNED))
        return forced


class _Follower:
    """Stands in for the model in any request, and makes both precisions follow one answer."""

    def __init__(self, model: Any, coarse: Any, tokens: list[int]) -> None:
        self.model, self.coarse, self.tokens = model, coarse, tokens
        self.drift: DriftData = {"gaps": [], "errors": []}

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def generate(self, **arguments: Any) -> Any:
        output, exact = self._follow(self.model, arguments)
        halved = {
            name: value.bfloat16() if getattr(value, "dtype", None) == torch.float32 else value
            for name, value in arguments.items()
        }
        self.coarse.generation_config = self.model.generation_config
        steps = list(zip(self.tokens, exact, self._follow(self.coarse, halved)[1], strict=False))
        self.drift = {
            "gaps": [float(scores.max() - scores[token]) for token, scores, _ in steps],
            "errors": [_spread(scores, moved) for _, scores, moved in steps],
        }
        return output

    def _follow(self, model: Any, arguments: dict[str, Any]) -> tuple[Any, list[Any]]:
        dictation = _Dictation(self.tokens)
        own = {"logits_processor": transformers.LogitsProcessorList([dictation])}
        with rope_restored(model):
            output = model.generate(**arguments | own | {"max_new_tokens": len(self.tokens)})
        return output, dictation.scores


def _spread(exact: Any, moved: Any) -> float:
    leaders = exact.topk(_LEADERS).indices
    shifts = moved[leaders] - exact[leaders]
    return float(shifts.max() - shifts.min())


def follower(model: Any, coarse: Any, tokenizer: Any, answer: list[int] | str, most: int) -> Any:
    """An answer that is text is taken to have ended by itself, unless it is near `most` tokens."""
    if isinstance(answer, str):
        tokens = tokenizer(answer.rstrip("\ufffd"), add_special_tokens=False)["input_ids"][:most]
        ends = model.generation_config.eos_token_id or tokenizer.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        end = tokenizer.eos_token_id if tokenizer.eos_token_id in ends else ends[0]
        answer = tokens + [end] * (len(tokens) < most - 2)
    return _Follower(model, coarse, answer)


def drift(following: Any, rows: object) -> DriftData:
    """`rows` is the answer to a request whose model was `following`."""
    found: DriftData = following.drift
    return found
