"""Fetching a pinned checkpoint from the Hugging Face Hub."""

import os
from pathlib import Path

from genai_compat.models.recipe import Hub
from genai_compat.results.format import Stage
from genai_compat.stages.failure import StageFailure


def download(checkpoint: Hub) -> Path:
    """The checkpoint's folder. Files of a pinned commit that are cached need no network."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    for name in checkpoint.files:
        try:
            path = Path(hf_hub_download(checkpoint.repository, name, revision=checkpoint.revision))
        # Its errors have no common base across releases, nor across its two HTTP clients.
        except Exception as error:
            # It reports a 403, a 429 or a 500 as a cache miss with advice to check the connection.
            cause = error.__cause__ if isinstance(error, FileNotFoundError) else None
            message = f"Cannot download {name} of {checkpoint.repository}: {cause or error}"
            raise StageFailure(Stage.DOWNLOAD, message) from None
    return path.parents[len(Path(name).parts) - 1]
