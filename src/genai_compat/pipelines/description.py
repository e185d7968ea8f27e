"""What the rest of the harness needs to know of one kind of pipeline."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from genai_compat.stages.runtime import Loader


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    name: str
    """What a recipe gives as its `pipeline`."""
    suite: str
    load: Loader
    """Makes GenAI's pipeline. The package that holds this function is the pipeline's home."""
    export_task: str | None
    """The `--task` of `optimum-cli`. With None, only the tokenizer is converted."""
    transformers_classes: tuple[str, ...] = ()
    """The reference's class: the first of these that the cell's transformers has."""
    optimum_class: str = ""
    build: Callable[[str, dict[str, Any]], None] | None = None
    """Makes a tiny checkpoint from its files, where that is not one model of transformers."""
    export: Callable[[str, str, list[str]], None] | None = None
    """Exports a checkpoint with these options of `optimum-cli`, where the usual way does not."""

    @property
    def home(self) -> str:
        return self.load.__module__.rpartition(".")[0]

    @property
    def fixture(self) -> str:
        return self.home.rpartition(".")[2]
