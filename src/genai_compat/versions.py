"""Version ranges as a person means them, and the packages whose versions go together."""

from collections.abc import Mapping
from functools import cache

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

# Built against each other, so a release of one works only with the same release of the others.
OPENVINO_TRIO = ("openvino", "openvino-tokenizers", "openvino-genai")
# Thousands of tests share a few hundred ranges.
_parsed = cache(Requirement)


@cache
def admits(specifier: SpecifierSet | str, version: Version | str) -> bool:
    """Whether the range holds the version. 5.0.0rc1, 5.0.0.dev0 and 5.0.0+cpu count as 5.0.0."""
    return SpecifierSet(str(specifier)).contains(Version(str(version)).base_version)


def satisfied(requirement: str, packages: Mapping[str, str]) -> bool:
    """Whether `packages`, versions by canonical name, meet a requirement such as "torch>=2"."""
    parsed = _parsed(requirement)
    version = packages.get(canonicalize_name(parsed.name))
    return version is not None and admits(str(parsed.specifier), version)
