"""What is asked about a model, and how that reaches the tests in `tests/check`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from genai_compat.check.inputs import Inputs
from genai_compat.errors import BadInput
from genai_compat.models.described import Described
from genai_compat.models.lengths import PREFILL_CHUNK, Length, lengths
from genai_compat.models.recipe import Recipe
from genai_compat.models.tiny_gguf import TRANSFORMERS_READS
from genai_compat.paths import PROJECT

TESTS = PROJECT / "tests" / "check"
UNCOMPRESSED = "fp32"
LONGEST = 8192
"""Unless told otherwise, no derived prompt has more tokens."""
GENERATORS = ("llm", "vlm")
ENCODERS = ("embedder", "reranker")


class Sizes(msgspec.Struct):
    """The properties in `--ov-config` that bear on the lengths to try."""

    scheduler_config: dict[str, int | bool] = {}
    NPUW_LLM_PREFILL_CHUNK_SIZE: int = PREFILL_CHUNK
    MAX_PROMPT_LEN: int = 1024


@dataclass(frozen=True, kw_only=True)
class Question:
    model: Described
    reference: Described | None = None
    """The checkpoint that an exported `model` was made from."""
    weight_format: str = UNCOMPRESSED
    export_flags: tuple[str, ...] = ()
    inputs: Inputs = field(default_factory=Inputs)
    longest: int = LONGEST
    why_longest: str = "to save time. Raise --max-tokens"
    ov_config: dict[str, Any] = field(default_factory=dict)
    trust_remote_code: bool = False

    @property
    def source(self) -> Described:
        """The model as its authors saved it, from which the tests are derived."""
        return self.reference or self.model

    @property
    def is_compared(self) -> bool:
        return not self.source.is_exported

    @property
    def shipped(self) -> Recipe:
        """The export that the user will run."""
        model = self.model
        return Recipe(
            f"{model.short_name}-{self.weight_format}",
            self.source.pipeline,
            self.source.checkpoint,
            weight_format=self.weight_format,
            export_flags=self.export_flags,
            trust_remote_code=self.trust_remote_code,
            exported=model.name if model.is_exported else None,
            is_exported_by_id=True,
            gguf=model.gguf,
            limits=TRANSFORMERS_READS if model.gguf else (),
            adapter=str(model.adapter.folder) if model.adapter else None,
        )

    @property
    def uncompressed(self) -> Recipe | None:
        """An export that must equal PyTorch token for token. A compressed folder has none."""
        if self.model.is_exported and self.weight_format != UNCOMPRESSED:
            return None
        return replace(self, weight_format=UNCOMPRESSED, export_flags=()).shipped

    @property
    def lengths(self) -> list[Length]:
        if self.source.pipeline not in GENERATORS:
            return []
        return lengths(self.source.config, self.longest, self.prefill_chunk)

    @property
    def prefill_chunk(self) -> int:
        sizes = self.sizes
        scheduled = sizes.scheduler_config.get("max_num_batched_tokens")
        return int(scheduled or sizes.NPUW_LLM_PREFILL_CHUNK_SIZE)

    @property
    def sizes(self) -> Sizes:
        try:
            return msgspec.convert(self.ov_config, Sizes, strict=False)
        except msgspec.ValidationError as error:
            raise BadInput(f"--ov-config: {error}.") from None

    def test_options(self, results: Path) -> tuple[str, ...]:
        valued = {
            **self._models,
            "weight-format": self.weight_format,
            "export-flags": " ".join(self.export_flags),
            "inputs": self.inputs.digest and self.inputs.save(results),
            "longest": self.longest,
        }
        options = [f"--{name}={value}" for name, value in valued.items() if value]
        return (*options, *["--trust-remote-code"] * self.trust_remote_code)

    @property
    def overrides(self) -> dict[str, str]:
        """Each question has a result file of its own."""
        options = {
            **self._models,
            "weight-format": self.weight_format,
            "inputs": self.inputs.digest,
            "max-tokens": "" if self.longest == LONGEST else str(self.longest),
        }
        return {name: value for name, value in options.items() if value}

    @property
    def _models(self) -> dict[str, str]:
        model = self.model
        return {
            "model": model.adapter.name if model.adapter else model.name,
            "base": model.name if model.adapter else "",
            "reference": self.reference.name if self.reference else "",
        }
