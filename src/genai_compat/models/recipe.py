"""A recipe says where a checkpoint comes from, how to export it, and which cells support it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from genai_compat.versions import satisfied


@dataclass(frozen=True)
class Hub:
    """These files of one commit on the Hugging Face Hub."""

    repository: str
    revision: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class Local:
    """A checkpoint folder on this machine."""

    folder: str


@dataclass(frozen=True)
class Tiny:
    """Files by name, as JSON data or as text. The weights are random, alike in every cell."""

    files: dict[str, Any]
    token_scales: tuple[tuple[int, float], ...]
    """Factors on the weights of some tokens, which make them rare or common."""


@dataclass(frozen=True)
class Adapted:
    """A tiny checkpoint with a random LoRA adapter merged in."""

    base: "Recipe"
    rank: int


@dataclass(frozen=True)
class Edited:
    """A tiny checkpoint that `edit(output, base_folder)` makes from another."""

    base: "Recipe"
    edit: Callable[[str, str], None]


@dataclass(frozen=True)
class Limit:
    """Where all of `when` hold, a recipe is supported only if `needs` holds too."""

    needs: str
    reason: str
    when: tuple[str, ...] = ()
    is_cap: bool = False
    """An upper bound that the exporter declares, and `--ignore-caps` lifts."""
    is_extra: bool = False
    """`needs` names a package that a cell may lack. Otherwise that is taken for a misspelling."""

    def rules_out(self, packages: Mapping[str, str]) -> bool:
        applies = all(satisfied(condition, packages) for condition in self.when)
        return applies and not satisfied(self.needs, packages)


@dataclass(frozen=True, eq=False)
class Recipe:
    """One model of the suite. The `models` marker takes these."""

    name: str
    pipeline: str
    """The name of one of `pipelines.PIPELINES`, such as "llm"."""
    checkpoint: Hub | Local | Tiny | Adapted | Edited
    limits: tuple[Limit, ...] = ()
    weight_format: str = "fp32"
    """Empty leaves it to the exporter, which keeps the precision of a small checkpoint."""
    export_flags: tuple[str, ...] = ()
    attention: str = "default"
    trust_remote_code: bool = False
    exported: str | None = None
    """An export that exists already, and is used in place of a new one."""
    is_exported_by_id: bool = False
    """Whether the exporter is told the Hub id, by which it picks a recipe for compression."""
    adapter: str | None = None
    """The folder of a PEFT adapter, which the reference applies and the export lacks."""
    gguf: str = ""
    """The GGUF file that both sides read: a name in the checkpoint's folder, or a whole path."""
    is_quick: bool = True
    """False keeps a tiny model out of `--quick`. Other models are never in it."""

    def __repr__(self) -> str:
        return self.name

    @property
    def is_tiny(self) -> bool:
        return isinstance(self.checkpoint, Tiny | Adapted | Edited)

    def variant(self, suffix: str, **changes: Any) -> "Recipe":
        """This recipe under a longer name, with some fields changed."""
        return replace(self, name=f"{self.name}-{suffix}", **changes)


def since(release: str, package: str = "transformers") -> Limit:
    """Before this release, the recipe's tests are `unsupported`."""
    return Limit(f"{package}>={release}", f"the architecture came with {package} {release}")


def capped(bounds: str, *when: str) -> Limit:
    """The exporter's own bounds on transformers, as it words them. They end at a minor release."""
    major, minor = bounds.rpartition("<=")[2].split(".")
    reason = f"optimum-intel refuses the export: requires `transformers{bounds}`"
    return Limit(f"transformers<{major}.{int(minor) + 1}", reason, when, is_cap=True)
