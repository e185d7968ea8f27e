"""What an environment is asked to hold, before a resolver has filled in the rest."""

import datetime
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

TRANSFORMERS = "transformers"
OPTIMUM_INTEL = "optimum-intel"
GENAI = "openvino-genai"

# What the test process imports. Unpinned, so that it never changes what a cell resolves to.
HARNESS_REQUIREMENTS = (
    "filelock",
    "msgspec",
    "packaging",
    "pillow",
    "platformdirs",
    "protobuf",
    "psutil",
    "pytest",
    "pytest-xdist",
    "rapidfuzz",
    "sentencepiece",
)

# Each of these is compiled against one release of the package that it follows.
FOLLOWERS = {"torch": ("torchvision", "torchaudio")}


class Sources(Struct, frozen=True, kw_only=True):
    """Where packages may come from, besides the user's default index."""

    indexes: tuple[str, ...] = ()
    folders: tuple[Path, ...] = ()


class Spec(Struct, frozen=True, kw_only=True):
    name: str
    python: str
    requirements: tuple[str, ...]
    date: datetime.date | None = None
    """Dependencies are resolved as of the end of this day (UTC). Pins may be newer."""
    lock_file: Path | None = None
    """The committed lock. Without one, the spec is resolved on the spot."""
    near: "Spec | None" = None
    """Dependencies keep the versions that they have in this spec, wherever those still fit."""
    ignore_caps: bool = False
    sources: Sources = Sources()

    def changed(self, requirements: Iterable[str] = (), **fields: object) -> "Spec":
        """This spec with other requirements or fields, and as little else changed as can be."""
        merged = merge(self.requirements, requirements)
        return replace(self, **{"requirements": merged, "lock_file": None, "near": self, **fields})


def name_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def is_pinned(requirement: Requirement) -> bool:
    return bool(requirement.url) or any(each.operator == "==" for each in requirement.specifier)


def merge(old: Iterable[str], new: Iterable[str]) -> tuple[str, ...]:
    """Both lists, sorted. A new requirement replaces the old one and frees its followers."""
    kept = {name_of(line): Requirement(line) for line in old}
    added = {name_of(line): Requirement(line) for line in new}
    for name, requirement in added.items():
        if name in kept:
            requirement.extras |= kept[name].extras
        kept |= {other: Requirement(other) for other in FOLLOWERS.get(name, ()) if other in kept}
    return tuple(str(requirement) for _, requirement in sorted((kept | added).items()))


def openvino_pins(genai: str) -> tuple[str, ...]:
    """GenAI with the OpenVINO and the tokenizer converter that it was built against.

    GenAI's own metadata admits the next patch of OpenVINO, whose library it cannot load.
    """
    version = Version(genai)
    release = ".".join(map(str, version.release[:3]))
    # The three packages do not number their nightly builds alike.
    suffix = ".*" if version.is_prerelease else ""
    return (
        f"openvino=={release}{suffix}",
        f"openvino-tokenizers=={version.base_version}{suffix}",
        f"{GENAI}=={genai}",
    )


def optimum_intel_pin(version: str) -> str:
    # Before 2.0, what an export needs is an extra.
    extra = "[openvino]" if Version(version).major < 2 else ""
    return f"{OPTIMUM_INTEL}{extra}=={version}"
