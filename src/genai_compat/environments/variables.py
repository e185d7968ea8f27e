"""The environment variables of a cell: the caller's settings, less whatever loads code."""

import logging
import os
from functools import cache
from pathlib import Path

from genai_compat.paths import cache_folder
from genai_compat.telemetry import TELEMETRY_OFF

log = logging.getLogger(__name__)

_SEARCH_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "OPENVINO_LIB_PATHS")
_DROPPED = (
    "CONDA_PREFIX",
    "DYLD_",
    "INTEL_OPENVINO_DIR",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "OPENVINO_LIB_PATHS",
    "OPENVINO_TOKENIZERS_PATH",
    "OV_TOKENIZER_PREBUILD_EXTENSION_PATH",
    "PYTEST_",
    "PYTHON",
    "VIRTUAL_ENV",
)
_KEPT = {"PYTHONUNBUFFERED", "PYTHONUTF8"}
# The suite runs in another working directory, where a relative path would mean something else.
_LOCATIONS = ("HF_HOME", "HF_HUB_CACHE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "TMPDIR")


def isolated_variables() -> dict[str, str]:
    variables = {
        name: str(Path(value).expanduser().absolute()) if value and name in _LOCATIONS else value
        for name, value in os.environ.items()
        if name in _KEPT or not name.startswith(_DROPPED)
    }
    ours = {
        "GENAI_COMPAT_CACHE": str(cache_folder()),
        "PYTHONNOUSERSITE": "1",
        # What a cell prints is read back as UTF-8, whatever the system's code page.
        "PYTHONIOENCODING": "utf-8",
    }
    return variables | TELEMETRY_OFF | ours


@cache
def warn_of_ignored_builds() -> None:
    """Someone who has sourced setupvars.sh may believe that their own build is being tested."""
    for name in _SEARCH_PATHS:
        for folder in filter(None, os.environ.get(name, "").split(os.pathsep)):
            if any(Path(folder).glob("*openvino_genai*")):
                log.warning(
                    "%s holds a GenAI build in %s. It is not the one under test: "
                    "pass its wheels with --runtime.",
                    name,
                    folder,
                )
