"""How much each weight matrix of a model has to say in an answer."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch

# A decoder that runs by itself never calls these.
_UNUSED = re.compile(r"encoder_attn\b")


def effects(model: Any, prompt: list[int], answer: list[int]) -> dict[str, float]:
    """By matrix: how far the answer's log-probabilities move without it, for each token."""
    ids = torch.tensor([prompt + answer])

    def scores() -> Any:
        logits = model(input_ids=ids, use_cache=False).logits[0, len(prompt) - 1 : -1]
        return logits.log_softmax(-1)[range(len(answer)), answer]

    found = {}
    with torch.no_grad():
        whole = scores()
        for name, matrices in _matrices(model).items():
            kept = [matrix.clone() for matrix in matrices]
            for matrix in matrices:
                matrix.zero_()
            found[name] = float((scores() - whole).abs().nan_to_num(1).mean())
            for matrix, values in zip(matrices, kept, strict=True):
                matrix.copy_(values)
    return found


def _matrices(model: Any) -> dict[str, list[Any]]:
    """A layer's experts count as one, since a short answer need not go through each."""
    groups = defaultdict(list)
    for name, weight in model.named_parameters():
        if weight.squeeze().ndim > 1 and not _UNUSED.search(name):
            groups[re.sub(r"experts\.\d+", "experts", name)].append(weight)
    return groups
