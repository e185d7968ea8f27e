"""How alike two texts are in meaning, by the cosine of their sentence embeddings."""

import sys

from genai_compat.models.real import MINILM
from genai_compat.results.format import Stage
from genai_compat.stages.artifacts import Artifacts
from genai_compat.stages.child import Child

_TIMEOUT = 600


class Judge:
    def __init__(self, artifacts: Artifacts) -> None:
        self._artifacts, self._child = artifacts, Child(sys.executable)

    def embed(self, texts: list[str]) -> list[list[float]]:
        folder = str(self._artifacts.export(MINILM))
        function = "openvino_judge.embed"
        return list(
            self._child.call(Stage.REFERENCE, _TIMEOUT, function, folder=folder, texts=texts)
        )

    def close(self) -> None:
        self._child.close()
