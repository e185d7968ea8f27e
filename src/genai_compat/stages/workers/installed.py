"""What this interpreter has installed."""

import re
from importlib import metadata


def by_name() -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    for distribution in metadata.distributions():
        # Of two with one name, the first on the path is the one that gets imported.
        found.setdefault(re.sub(r"[-_.]+", "-", distribution.name).lower(), distribution)
    return dict(sorted(found.items()))


def versions() -> dict[str, str]:
    return {name: distribution.version for name, distribution in by_name().items()}
