"""Per-token timings of `generate`, for PyTorch and optimum models in any transformers release.

No generation loop is copied. A wrapper on `forward` times the model, and a stopping criterion
that never stops marks the end of each step.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch
    import transformers


class Stopwatch:
    """Step 0 runs from the first forward call to the first token, and so holds the prompt."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.step_seconds: list[float] = []
        self.forward_seconds: list[float] = []
        self._clock = clock
        self._step_began: float | None = None
        self._in_forward: list[float] = []
        self._depth = 0

    def __call__(self, input_ids: Any, _scores: Any, **_: Any) -> Any:
        self.end_step()
        return torch.zeros(len(input_ids), dtype=torch.bool, device=input_ids.device)

    def end_step(self) -> None:
        if self._step_began is not None and self._in_forward:
            now = self._clock()
            self.step_seconds.append(now - self._step_began)
            self.forward_seconds.append(sum(self._in_forward))
            self._step_began, self._in_forward = now, []

    def timed(self, forward: Callable[..., Any]) -> Callable[..., Any]:
        # `generate` reads the signature to choose the inputs, and `wraps` keeps it.
        @wraps(forward)
        def timed_forward(*arguments: Any, **named: Any) -> Any:
            began = self._clock()
            if self._step_began is None:
                self._step_began = began
            self._depth += 1
            try:
                return forward(*arguments, **named)
            finally:
                self._depth -= 1
                # An encoder may run inside the model's own forward.
                if not self._depth:
                    self._in_forward.append(self._clock() - began)

        return timed_forward


def timed_generate(
    model: Any, arguments: dict[str, Any], clock: Callable[[], float] = time.perf_counter
) -> tuple[Any, Stopwatch]:
    stopwatch = Stopwatch(clock)
    parts = [model, model.get_encoder()] if model.config.is_encoder_decoder else [model]
    with ExitStack() as wrappers:
        for part in parts:
            wrappers.enter_context(replaced_forward(part, stopwatch.timed(part.forward)))
        criteria = transformers.StoppingCriteriaList([stopwatch])
        output = model.generate(**arguments, stopping_criteria=criteria)
    # Before 4.50 a beam search that is done skips the criteria of its last step.
    stopwatch.end_step()
    return output, stopwatch


@contextmanager
def replaced_forward(part: Any, forward: Callable[..., Any]) -> Iterator[None]:
    """In the instance's dictionary: optimum's models are no working torch modules."""
    attributes = vars(part)
    own = attributes.get("forward")
    attributes["forward"] = forward
    try:
        yield
    finally:
        del attributes["forward"]
        if own:
            attributes["forward"] = own
