"""Fetching a pinned checkpoint from the Hugging Face Hub."""

import os
import time
from http import HTTPStatus
from pathlib import Path

from genai_compat.models.recipe import Hub
from genai_compat.results.format import Stage
from genai_compat.stages.failure import StageFailure
from genai_compat.telemetry import HUB_TELEMETRY_OFF

# huggingface-hub 0.3x gives up at the first HTTP 429, which a shared address in CI often meets.
_WAIT_SECONDS = (2, 10, 30)
_LONGEST_WAIT_SECONDS = 120


def download(checkpoint: Hub) -> Path:
    """The checkpoint's folder. Files of a pinned commit that are cached need no network."""
    for name in checkpoint.files:
        path = _fetch(checkpoint, name)
    return path.parents[len(Path(name).parts) - 1]


def _fetch(checkpoint: Hub, name: str) -> Path:
    os.environ.update(HUB_TELEMETRY_OFF)
    from huggingface_hub import hf_hub_download

    waits = list(_WAIT_SECONDS)
    while True:
        try:
            return Path(hf_hub_download(checkpoint.repository, name, revision=checkpoint.revision))
        # Its errors have no common base across releases, nor across its two HTTP clients.
        except Exception as error:
            # It reports a 403, a 429 or a 500 as a cache miss with advice to check the connection.
            cause = (error.__cause__ if isinstance(error, FileNotFoundError) else None) or error
        response = getattr(cause, "response", None)
        if response is None or response.status_code != HTTPStatus.TOO_MANY_REQUESTS or not waits:
            message = f"Cannot download {name} of {checkpoint.repository}: {cause}"
            raise StageFailure(Stage.DOWNLOAD, message)
        asked, usual = response.headers.get("Retry-After", ""), waits.pop(0)
        time.sleep(min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else usual)
